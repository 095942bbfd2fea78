#include "os/loop_init.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#include "os/thread.h"

/* Up to six for a loop, and two more that libuv takes with the first. */
enum { MOST_DESCRIPTORS = 8 };

static int check_descriptors(void) {
  bool cancellable = uvs__thread_allow_cancel(false);
  int fds[MOST_DESCRIPTORS];
  int count = 0;
  int err = 0;

  while (count < MOST_DESCRIPTORS && err == 0) {
    fds[count] = open("/", O_RDONLY | O_CLOEXEC);
    if (fds[count] == -1)
      err = uv_translate_sys_error(errno);
    else
      count++;
  }

  while (count > 0)
    close(fds[--count]);
  uvs__thread_allow_cancel(cancellable);
  return err == UV_EMFILE || err == UV_ENFILE ? err : 0;
}

int uvs__uv_loop_init(uv_loop_t* loop) {
  int err = check_descriptors();

  if (err != 0)
    return err;

  /* The earliest failures leave the loop zeroed. */
  err = uv_loop_init(loop);
  if (err != 0 && uv_backend_fd(loop) > 0)
    close(uv_backend_fd(loop));
  return err;
}

int uvs__uv_default_loop(uv_loop_t** loop) {
  int err = check_descriptors();

  if (err != 0)
    return err;

  *loop = uv_default_loop();
  return *loop != NULL ? 0 : UV_ENOMEM;
}
