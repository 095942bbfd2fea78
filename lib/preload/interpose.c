/* The functions that the dynamic linker picks in place of libuv's. */

#include <dlfcn.h>
#include <sys/auxv.h>
#include <uvsched.h>

#include "adapt/calls.h"
#include "preload/bind.h"
#include "preload/metrics_file.h"
#include "preload/pools.h"

/* With no executor, a twin is libuv's own call. */
static uvs_executor_t* executor_for(uvs_pool_kind_t kind, bool asynchronous) {
  return uvs__bind_libuv() && asynchronous ? uvs__preload_pool(kind) : NULL;
}

#define UVS__CALL(name, pool, params, ...)                          \
  int uv_##name params {                                            \
    return uvs_##name(executor_for(pool, cb != NULL), __VA_ARGS__); \
  }

UVS__ALL_CALLS

int uv_cancel(uv_req_t* req) {
  return uvs__bind_libuv() ? uvs_cancel_req(req) : uvs__libuv.uv_cancel(req);
}

static bool is_in_dynamic_linker(const void* address) {
  Dl_info info;

  return dladdr(address, &info) != 0 &&
         (unsigned long) info.dli_fbase == getauxval(AT_BASE);
}

/* A program calls this so that no request is running when it tears down what
 * they use, as Node.js does for OpenSSL. But it is also libuv's destructor, so
 * the dynamic linker calls it at every exit, which must not wait. */
void uv_library_shutdown(void) {
  if (!is_in_dynamic_linker(__builtin_return_address(0))) {
    uvs__metrics_file_finish();
    uvs_library_shutdown();
  }
  uvs__shut_down_libuv();
}
