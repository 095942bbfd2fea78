#include "connection.h"

#include <stdlib.h>

#include "mode.h"
#include "request.h"
#include "response.h"

typedef enum {
  WAITING,    /* for the rest of a request */
  RESPONDING, /* and still reading, to see the client leave */
  LINGERING,  /* closing with input unread would reset the last response */
  CLOSED      /* on_response() has yet to run, and will free it */
} state_t;

typedef struct {
  union { /* first, so that a handle's address is the connection's */
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
  };
  state_t state;
  int input_ended;
  uv_shutdown_t shutdown;
  response_t response;
  input_t input;
} connection_t;

static _Thread_local int loop_is_stopping;

static void serve(connection_t* connection);

static void on_closed(uv_handle_t* handle) {
  connection_t* connection = (connection_t*) handle;

  if (connection->state == RESPONDING)
    connection->state = CLOSED;
  else
    free(connection);
}

static void disconnect(connection_t* connection) {
  if (uv_is_closing(&connection->handle))
    return;
  if (connection->state == RESPONDING)
    response_skip_compression(&connection->response);
  uv_close(&connection->handle, on_closed);
}

static void on_alloc(uv_handle_t* handle, size_t suggested, uv_buf_t* buf) {
  connection_t* connection = (connection_t*) handle;
  input_t* input = &connection->input;

  (void) suggested;
  if (connection->state == LINGERING)
    input->filled = 0;
  buf->base = input->bytes + input->filled;
  buf->len = sizeof(input->bytes) - input->filled;
}

static void on_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buf) {
  connection_t* connection = (connection_t*) stream;

  (void) buf;
  if (count >= 0) {
    connection->input.filled += (size_t) count;
    serve(connection);
  } else if (count == UV_ENOBUFS) { /* full of pipelined requests */
    uv_read_stop(stream);
  } else if (count == UV_EOF && connection->state != LINGERING) {
    connection->input_ended = 1;
    serve(connection);
  } else {
    disconnect(connection);
  }
}

static void keep_reading(connection_t* connection) {
  if (!connection->input_ended) /* UV_EALREADY is the usual result. */
    uv_read_start(&connection->stream, on_alloc, on_read);
}

static void linger(connection_t* connection) {
  connection->state = LINGERING;
  if (connection->input_ended ||
      uv_shutdown(&connection->shutdown, &connection->stream, NULL) != 0)
    disconnect(connection);
  else
    keep_reading(connection);
}

static void on_response(uv_stream_t* stream, int status) {
  connection_t* connection = (connection_t*) stream;

  if (connection->state == CLOSED) {
    free(connection);
    return;
  }
  connection->state = WAITING;
  if (status != 0 || uv_is_closing(&connection->handle)) {
    disconnect(connection);
  } else if (connection->input.request.keep_alive) {
    input_next(&connection->input);
    serve(connection);
  } else {
    linger(connection);
  }
}

static void on_moved(uv_stream_t* stream, int status) {
  connection_t* connection = (connection_t*) stream;

  if (status != 0)
    free(connection);
  else if (loop_is_stopping)
    disconnect(connection);
  else
    serve(connection);
}

/* A connection that cannot move now is served where it is. */
static int move_away(connection_t* connection, int heavy) {
  uvs_executor_t* to = mode_destination(heavy);

  return to != NULL && uvs_stream_move(&connection->stream, to, on_moved) == 0;
}

/* Take the next step, whatever has just happened. */
static void serve(connection_t* connection) {
  if (connection->state == WAITING) {
    const request_t* request =
        input_parse(&connection->input, connection->input_ended);

    if (request == NULL && connection->input_ended) {
      disconnect(connection);
      return;
    }
    if (move_away(connection, request && request->encodings.accepts_zstd))
      return;
    keep_reading(connection);
    if (request != NULL) {
      connection->state = RESPONDING;
      response_start(
          &connection->response, &connection->stream, request, on_response);
    }
  }

  /* A client that has left and one that has only finished sending look alike.
   * Neither gets a thread's time, and the second still gets its file. */
  if (connection->state == RESPONDING && connection->input_ended)
    response_skip_compression(&connection->response);
}

int connection_accept(uv_stream_t* listener) {
  connection_t* connection = calloc(1, sizeof(*connection));

  if (connection == NULL)
    return UV_ENOMEM;
  input_next(&connection->input);
  uv_tcp_init(listener->loop, &connection->tcp);
  uv_tcp_nodelay(&connection->tcp, 1);
  if (uv_accept(listener, &connection->stream) == 0)
    serve(connection);
  else
    disconnect(connection);
  return 0;
}

static void close_if_connection(uv_handle_t* handle, void* arg) {
  (void) arg;
  /* The listener is closing by now, and so is a stream that is moving away. */
  if (handle->type == UV_TCP && !uv_is_closing(handle))
    disconnect((connection_t*) handle);
}

void connection_close_all(uv_loop_t* loop) {
  loop_is_stopping = 1;
  uv_walk(loop, close_if_connection, NULL);
}
