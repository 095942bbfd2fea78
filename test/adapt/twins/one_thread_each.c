/* The second way needs nothing but its header. This only makes the default
 * pools as small as libuv's is in these tests, so that a scenario can block
 * them. */
#include <uvsched.h>

#include "script.h"

__attribute__((constructor)) static void configure_pools(void) {
  const uvs_options_t options = {.max_threads = 1};

  MUST(uvs_default_pool_configure(UVS_POOL_FS, &options) == 0);
  MUST(uvs_default_pool_configure(UVS_POOL_DNS, &options) == 0);
}
