/* The second way needs nothing but its header. This only makes the default
 * pools as small as libuv's is in these tests, so that a scenario can block
 * them. */
#include <uvsched.h>

#include "script.h"
#include "support/compiler.h"

static void wait_as_lookup(void* arg) {
  (void) arg;
  block_lookup();
}

static void block_dns_pool(void) {
  MUST(uvs_call(uvs_default_pool(UVS_POOL_DNS), wait_as_lookup, NULL) == 0);
}

AT_START(configure_pools) {
  const uvs_options_t options = {.max_threads = 1};

  MUST(uvs_default_pool_configure(UVS_POOL_FS, &options) == 0);
  MUST(uvs_default_pool_configure(UVS_POOL_DNS, &options) == 0);
  if (!INTERPOSES_ON_LIBUV)
    block_separate_lookups = block_dns_pool;
}
