/* A socket stays bound to the completion port of its first loop, and so does a
 * duplicate. uv_tcp_open() sees that, and waits through events instead, as it
 * does for a socket from another process. */
#include "os/stream.h"

#include "os/uv_private.h"

static SOCKET socket_of(const uv_stream_t* stream) {
  uv_os_fd_t handle;

  return uv_fileno((const uv_handle_t*) stream, &handle) == 0 ? (SOCKET) handle
                                                              : INVALID_SOCKET;
}

bool uvs__stream_connected(const uv_stream_t* stream) {
  struct sockaddr_storage peer;
  int size = sizeof(peer);

  return stream->type != UV_TCP ||
         getpeername(socket_of(stream), (struct sockaddr*) &peer, &size) == 0;
}

/* A pipe cannot move. libuv ends a pipe's pending read by closing its handle,
 * which does not end it while a duplicate is open. */
int uvs__connection_save(uvs__connection_t* connection,
                         const uv_stream_t* stream) {
  SOCKET duplicate = INVALID_SOCKET;
  WSAPROTOCOL_INFOW info;

  if (stream->type != UV_TCP)
    return UV_ENOTSUP;

  if (WSADuplicateSocketW(socket_of(stream), GetCurrentProcessId(), &info) == 0)
    duplicate = WSASocketW(FROM_PROTOCOL_INFO,
                           FROM_PROTOCOL_INFO,
                           FROM_PROTOCOL_INFO,
                           &info,
                           0,
                           WSA_FLAG_OVERLAPPED);
  if (duplicate == INVALID_SOCKET)
    return uv_translate_sys_error(WSAGetLastError());

  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  *connection = (uvs__connection_t){.fd = (uv_os_fd_t) duplicate,
                                    .type = UV_TCP,
                                    .flags = uvs__uv_stream_state(stream)};
  /* Windows ignores WSA_FLAG_NO_HANDLE_INHERIT for a duplicate. A child that
   * inherited the socket would keep the peer from seeing its close. */
  SetHandleInformation(connection->fd, HANDLE_FLAG_INHERIT, 0);
  return 0;
}

int uvs__connection_restore(const uvs__connection_t* connection,
                            uv_stream_t* stream,
                            uv_loop_t* loop) {
  int err;

  (void) uv_tcp_init(loop, (uv_tcp_t*) stream);
  err = uv_tcp_open((uv_tcp_t*) stream, (SOCKET) connection->fd);
  /* After the open, which would otherwise reset the keep-alive delay. If the
   * peer has gone meanwhile, libuv has made no connection of it to read from.
   */
  if (err == 0 && uv_is_readable(stream))
    uvs__uv_stream_set_state(stream, connection->flags);
  return err;
}

void uvs__connection_close(const uvs__connection_t* connection) {
  closesocket((SOCKET) connection->fd);
}
