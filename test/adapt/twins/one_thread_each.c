/* The second way needs nothing but its header. This only makes the default
 * pools as small as libuv's is in these tests, so that a scenario can block
 * them. */
#include <uvsched.h>

#include "script.h"
#include "support/interpose.h"

#if !INTERPOSES_ON_LIBUV
INTERPOSE(uv_getaddrinfo);
int interposed_uv_getaddrinfo(uv_loop_t* loop,
                              uv_getaddrinfo_t* req,
                              uv_getaddrinfo_cb cb,
                              const char* node,
                              const char* service,
                              const struct addrinfo* hints) {
  if (node != NULL && strcmp(node, BLOCKING_HOST) == 0)
    block_lookup();
  return REAL(uv_getaddrinfo)(loop, req, cb, node, service, hints);
}
#endif

AT_START(configure_pools) {
  const uvs_options_t options = {.max_threads = 1};

  MUST(uvs_default_pool_configure(UVS_POOL_FS, &options) == 0);
  MUST(uvs_default_pool_configure(UVS_POOL_DNS, &options) == 0);
}
