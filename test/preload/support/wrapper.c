/* A preload such as a tracer's, which prints each uv_fs_open() and passes it
 * on.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <uv.h>

int uv_fs_open(uv_loop_t* loop,
               uv_fs_t* req,
               const char* path,
               int flags,
               int mode,
               uv_fs_cb cb) {
  __typeof__(uv_fs_open)* next =
      __extension__(__typeof__(next)) dlsym(RTLD_NEXT, "uv_fs_open");

  printf("wrapped %s\n", path);
  return next(loop, req, path, flags, mode, cb);
}
