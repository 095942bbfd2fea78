/* The functions that <uvsched/redirect.h> names. A program gets their
 * prototypes from uv.h, so each has the type of libuv's function. */

#include "adapt/calls.h"
#include "uvsched/dns.h"
#include "uvsched/fs.h"
#include "uvsched/work.h"

/* If libuv is a DLL, uv.h says that these functions are imported too, and the
 * program calls each through a pointer of this name. */
#if defined(_WIN64) && !defined(UVSCHED_BUILDING_DLL)
#define IMPORT_POINTER(name)                      \
  void (*const __imp_uvs_redirect_##name)(void) = \
      (void (*)(void)) uvs_redirect_##name;
#else
#define IMPORT_POINTER(name)
#endif

/* A synchronous call must not start a pool. */
#define UVS__CALL(name, pool, params, ...)                              \
  UVS_EXTERN int uvs_redirect_##name params;                            \
  int uvs_redirect_##name params {                                      \
    UVS__CALL_TWIN(                                                     \
        name, cb != NULL ? uvs_default_pool(pool) : NULL, __VA_ARGS__); \
  }                                                                     \
  IMPORT_POINTER(name)

UVS__ALL_CALLS

UVS_EXTERN int uvs_redirect_cancel(uv_req_t* req);
int uvs_redirect_cancel(uv_req_t* req) {
  return uvs_cancel_req(req);
}

/* The pools go first, because their threads run libuv's loops. */
UVS_EXTERN void uvs_redirect_library_shutdown(void);
void uvs_redirect_library_shutdown(void) {
  uvs_library_shutdown();
  uv_library_shutdown();
}

IMPORT_POINTER(cancel)
IMPORT_POINTER(library_shutdown)
