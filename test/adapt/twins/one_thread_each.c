/* The second way needs nothing but its header. This only makes the default
 * pools as small as libuv's is in these tests, so that a scenario can block
 * them. */
#include <uvsched.h>

#include "script.h"
#include "support/compiler.h"

static void wait_at_gate(void* gate) {
  uv_sem_wait(gate);
}

static void block_dns_pool(uv_sem_t* gate) {
  MUST(uvs_call(uvs_default_pool(UVS_POOL_DNS), wait_at_gate, gate) == 0);
}

AT_START(configure_pools) {
  const uvs_options_t options = {.max_threads = 1};

  MUST(uvs_default_pool_configure(UVS_POOL_FS, &options) == 0);
  MUST(uvs_default_pool_configure(UVS_POOL_DNS, &options) == 0);
  if (!INTERPOSES_ON_LIBUV)
    block_separate_lookups = block_dns_pool;
}
