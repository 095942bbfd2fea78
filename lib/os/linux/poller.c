#include <sys/epoll.h>

#include "os/stream.h"

void uvs__stream_stop_polling(const uv_stream_t* stream) {
  uv_os_fd_t fd;

  /* epoll_ctl() fails, harmlessly, if the loop has never polled it. */
  if (uv_fileno((const uv_handle_t*) stream, &fd) == 0)
    (void) epoll_ctl(uv_backend_fd(stream->loop), EPOLL_CTL_DEL, fd, NULL);
}
