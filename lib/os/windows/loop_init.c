#include "os/loop_init.h"

#include "os/uv_private.h"

int uvs__uv_loop_init(uv_loop_t* loop) {
  int err = uv_loop_init(loop);

  if (err != 0)
    uvs__uv_close_port(loop);
  return err;
}

int uvs__uv_default_loop(uv_loop_t** loop) {
  *loop = uv_default_loop();
  return *loop != NULL ? 0 : UV_ENOMEM;
}
