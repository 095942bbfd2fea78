#include "os/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/thread.h"
#include "os/uv_private.h"

bool uvs__stream_connected(const uv_stream_t* stream) {
  struct sockaddr_storage peer;
  socklen_t size = sizeof(peer);
  uv_os_fd_t fd;
  int unread;

  if (uv_fileno((const uv_handle_t*) stream, &fd) != 0)
    return false;
  /* A pipe has no peer's address, and is always connected. */
  if (getpeername(fd, (struct sockaddr*) &peer, &size) == 0 ||
      errno == ENOTSOCK)
    return true;
  /* On the BSDs a local socket forgets a peer that has closed, while what that
   * peer wrote can still be read. */
  return stream->type == UV_NAMED_PIPE && ioctl(fd, FIONREAD, &unread) == 0 &&
         unread > 0;
}

int uvs__connection_save(uvs__connection_t* connection,
                         const uv_stream_t* stream) {
  uv_os_fd_t fd;
  int err = uv_fileno((const uv_handle_t*) stream, &fd);

  if (err != 0)
    return err;

  /* libuv never closes the three standard descriptors. */
  fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (fd == -1)
    return uv_translate_sys_error(errno);

  *connection = (uvs__connection_t){
      .fd = fd,
      .type = stream->type,
      .flags = uvs__uv_stream_state(stream),
      .ipc = stream->type == UV_NAMED_PIPE && ((const uv_pipe_t*) stream)->ipc,
      .blocking = !(fcntl(fd, F_GETFL) & O_NONBLOCK)};
  return 0;
}

int uvs__connection_restore(const uvs__connection_t* connection,
                            uv_stream_t* stream,
                            uv_loop_t* loop) {
  int err;

  if (connection->type == UV_TCP) {
    (void) uv_tcp_init(loop, (uv_tcp_t*) stream);
    err = uv_tcp_open((uv_tcp_t*) stream, connection->fd);
  } else {
    (void) uv_pipe_init(loop, (uv_pipe_t*) stream, connection->ipc);
    err = uv_pipe_open((uv_pipe_t*) stream, connection->fd);
  }
  if (err != 0)
    return err;

  /* After the open, which would otherwise reset the keep-alive delay. */
  uvs__uv_stream_set_state(stream, connection->flags);
  if (connection->blocking)
    (void) uv_stream_set_blocking(stream, 1);
  return 0;
}

void uvs__connection_close(const uvs__connection_t* connection) {
  bool cancellable = uvs__thread_allow_cancel(false);

  close(connection->fd);
  uvs__thread_allow_cancel(cancellable);
}
