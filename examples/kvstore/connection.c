#include "connection.h"

#include <stdlib.h>

#include "parser.h"
#include "pipeline.h"
#include "shared/program.h"

/* Many clients send a whole batch before they read a reply, so be generous. */
enum { MAX_UNSENT_BYTES = 32 * 1024 * 1024, GOODBYE_MS = 1000 };

typedef enum {
  OPEN,
  INPUT_ENDED, /* The commands that it sent are still answered. */
  CLOSING,
  CLOSED /* and freed once its commands have finished */
} state_t;

typedef struct {
  pipeline_t pipeline; /* first, so that its address is the connection's */
  parser_t parser;
  state_t state;
  sds sending, unsent; /* replies; NULL for none */
  uv_tcp_t tcp;
  uv_write_t write;
  uv_shutdown_t shutdown;
} connection_t;

static int connections;
static bool stopping;
static uv_timer_t goodbye;

static void serve(connection_t* connection);

static uv_stream_t* stream_of(connection_t* connection) {
  return (uv_stream_t*) &connection->tcp;
}

static void on_closed(uv_handle_t* handle) {
  connection_t* connection = handle->data;

  connection->state = CLOSED;
  serve(connection);
}

static void disconnect(connection_t* connection) {
  if (connection->state >= CLOSING)
    return;
  connection->state = CLOSING;
  uv_close((uv_handle_t*) &connection->tcp, on_closed);
}

static void on_alloc(uv_handle_t* handle, size_t suggested, uv_buf_t* buf) {
  static char bytes[64 * 1024];

  (void) handle;
  (void) suggested;
  *buf = uv_buf_init(bytes, sizeof(bytes));
}

static void on_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buf) {
  connection_t* connection = stream->data;

  if (count >= 0)
    parser_feed(&connection->parser, buf->base, (size_t) count);
  else if (count == UV_EOF)
    connection->state = INPUT_ENDED;
  else
    disconnect(connection);
  serve(connection);
}

static void on_sent(uv_write_t* write, int status) {
  connection_t* connection = write->handle->data;

  sdsfree(connection->sending);
  connection->sending = NULL;
  if (status != 0)
    disconnect(connection);
  serve(connection);
}

/* The replies that gather during one write make up the next. */
static void send_replies(connection_t* connection) {
  uv_buf_t buf;

  if (connection->sending != NULL || connection->unsent == NULL)
    return;
  connection->sending = connection->unsent;
  connection->unsent = NULL;
  buf = (uv_buf_t){.base = connection->sending,
                   .len = sdslen(connection->sending)};
  if (uv_write(&connection->write, stream_of(connection), &buf, 1, on_sent))
    disconnect(connection);
}

static void collect_replies(connection_t* connection) {
  command_t* command;

  while ((command = pipeline_take(&connection->pipeline)) != NULL) {
    if (connection->unsent == NULL) {
      connection->unsent = command->reply;
      command->reply = NULL;
    } else {
      connection->unsent =
          allocated(sdscatsds(connection->unsent, command->reply));
    }
    command_free(command);
  }
}

static bool wants_commands(const connection_t* connection) {
  return !stopping && connection->state < CLOSING &&
         pipeline_has_room(&connection->pipeline) &&
         (!connection->unsent || sdslen(connection->unsent) < MAX_UNSENT_BYTES);
}

static void end_if_answered(connection_t* connection) {
  if (connection->sending != NULL || !pipeline_is_empty(&connection->pipeline))
    return;

  /* After an error the client closes first: to close with input unread would
   * reset the connection, and might cost it the reply. A second call fails. */
  if (stopping || connection->state == INPUT_ENDED)
    disconnect(connection);
  else if (connection->parser.error != NULL)
    uv_shutdown(&connection->shutdown, stream_of(connection), NULL);
}

static void destroy(connection_t* connection) {
  parser_destroy(&connection->parser);
  sdsfree(connection->sending);
  sdsfree(connection->unsent);
  free(connection);
  if (--connections == 0 && goodbye.loop != NULL)
    uv_close((uv_handle_t*) &goodbye, NULL);
}

/* Take the next steps, whatever has just happened. */
static void serve(connection_t* connection) {
  command_t* command;

  collect_replies(connection);
  if (connection->state >= CLOSING) {
    if (connection->state == CLOSED && pipeline_is_empty(&connection->pipeline))
      destroy(connection);
    return;
  }

  while (wants_commands(connection) &&
         (command = parser_next(&connection->parser)) != NULL) {
    pipeline_add(&connection->pipeline, command);
    collect_replies(connection);
  }

  /* Back-pressure: what is not read stays with the kernel and the client. */
  if (wants_commands(connection) && connection->state == OPEN)
    uv_read_start(stream_of(connection), on_alloc, on_read);
  else
    uv_read_stop(stream_of(connection));
  send_replies(connection);
  end_if_answered(connection);
}

static void on_progress(pipeline_t* pipeline) {
  serve((connection_t*) pipeline);
}

int connection_accept(uv_stream_t* listener) {
  connection_t* connection = allocated(calloc(1, sizeof(*connection)));

  connections++;
  connection->pipeline.on_progress = on_progress;
  parser_init(&connection->parser);
  uv_tcp_init(listener->loop, &connection->tcp);
  uv_tcp_nodelay(&connection->tcp, 1);
  connection->tcp.data = connection;
  if (uv_accept(listener, stream_of(connection)) != 0)
    disconnect(connection);
  serve(connection);
  return 0;
}

static bool is_open_connection(const uv_handle_t* handle) {
  return handle->type == UV_TCP && !uv_is_closing(handle);
}

static void serve_handle(uv_handle_t* handle, void* arg) {
  (void) arg;
  if (is_open_connection(handle))
    serve(handle->data);
}

static void close_handle(uv_handle_t* handle, void* arg) {
  (void) arg;
  if (is_open_connection(handle))
    disconnect(handle->data);
}

void connection_stop_all(void) {
  stopping = true;
  uv_walk(uv_default_loop(), serve_handle, NULL);
}

static void on_goodbye(uv_timer_t* timer) {
  uv_walk(timer->loop, close_handle, NULL);
}

void connection_close_stragglers(void) {
  if (connections == 0)
    return;
  uv_timer_init(uv_default_loop(), &goodbye);
  uv_timer_start(&goodbye, on_goodbye, GOODBYE_MS, 0);
}
