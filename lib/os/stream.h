/* Carrying an open connection from one libuv handle to another. */
#ifndef UVS_OS_STREAM_H
#define UVS_OS_STREAM_H

#include <stdbool.h>
#include <uv.h>

/* A connection that outlives its handle, with all that libuv knew of it. */
typedef struct {
  uv_os_fd_t fd;
  uv_handle_type type;
  unsigned flags;
  bool ipc;
  bool blocking;
} uvs__connection_t;

bool uvs__stream_connected(const uv_stream_t* stream);

/* Takes a second reference to the connection of a uv_tcp_t or uv_pipe_t. */
int uvs__connection_save(uvs__connection_t* connection,
                         const uv_stream_t* stream);
/* Initialises `stream` on `loop`, and gives it the connection. After an error
 * the stream must be closed, and the connection is still the caller's. */
int uvs__connection_restore(const uvs__connection_t* connection,
                            uv_stream_t* stream,
                            uv_loop_t* loop);
void uvs__connection_close(const uvs__connection_t* connection);

/* Call it before closing a stream whose connection was saved. libuv 1.45 to
 * 1.48 may ask epoll to forget a descriptor only after closing it. That is too
 * late if a duplicate keeps the file open, and the loop then spins. */
void uvs__stream_stop_polling(const uv_stream_t* stream);

#endif
