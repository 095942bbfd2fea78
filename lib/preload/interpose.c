/* The functions that the dynamic linker picks in place of libuv's. */

#include <dlfcn.h>
#include <link.h>
#include <uvsched.h>

#include "adapt/calls.h"
#include "adapt/default_pool.h"
#include "preload/bind.h"
#include "preload/metrics_file.h"
#include "preload/pools.h"
#include "preload/trace_file.h"

enum { SHUTDOWN_PATIENCE_MS = 1000 };

/* With no executor, a twin is libuv's own call. */
static uvs_executor_t* executor_for(uvs_pool_kind_t kind, bool asynchronous) {
  return uvs__bind_libuv() && asynchronous ? uvs__preload_pool(kind) : NULL;
}

#define UVS__CALL(name, pool, params, ...)                             \
  int uv_##name params {                                               \
    UVS__CALL_TWIN(name, executor_for(pool, cb != NULL), __VA_ARGS__); \
  }

UVS__ALL_CALLS

int uv_cancel(uv_req_t* req) {
  return uvs__bind_libuv() ? uvs_cancel_req(req) : uvs__libuv.uv_cancel(req);
}

/* getauxval(AT_BASE) would be 0 if the dynamic linker was run as the command.
 */
static bool is_in_dynamic_linker(const void* address) {
  Dl_info info;

  return dladdr(address, &info) != 0 &&
         (uintptr_t) info.dli_fbase == _r_debug.r_ldbase;
}

/* This is libuv's destructor, so the dynamic linker calls it at every exit,
 * which must not wait. Node.js calls it too, in process.exit(), so that no work
 * is running when it tears down OpenSSL. File calls and lookups run none of the
 * program's code, so those that are stuck can be left behind. */
void uv_library_shutdown(void) {
  if (!is_in_dynamic_linker(__builtin_return_address(0))) {
    uvs__metrics_file_finish();
    uvs__trace_file_write();
    uvs__default_pool_shut_down(UVS_POOL_WORK, UVS_FOREVER);
    uvs__default_pool_shut_down(UVS_POOL_FS, SHUTDOWN_PATIENCE_MS);
    uvs__default_pool_shut_down(UVS_POOL_DNS, SHUTDOWN_PATIENCE_MS);
  }
  uvs__shut_down_libuv();
}
