#include "connection.h"

#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/program.h"
#include "tenants.h"

enum { INPUT_SIZE = 8192, PATH_SIZE = 256, BODY_SIZE = 4096 };

typedef struct {
  request_t request;
  uv_tcp_t tcp;
  llhttp_t parser;
  uv_write_t write;
  uvs_future_t* flow; /* while the handler has the request */
  page_t* page;
  bool busy; /* until the reply is written */
  bool last; /* no request follows this one */
  bool left;
  size_t input_size;
  size_t path_size;
  char input[INPUT_SIZE];
  char path[PATH_SIZE];
  char body[BODY_SIZE];
  char head[160];
} connection_t;

totals_t totals;

static void parse_input(connection_t* connection);

static void on_closed(uv_handle_t* handle) {
  free(handle->data);
}

static void close_connection(connection_t* connection) {
  uv_close((uv_handle_t*) &connection->tcp, on_closed);
}

static void on_written(uv_write_t* write, int status) {
  connection_t* connection = write->handle->data;

  free(connection->page);
  connection->page = NULL;
  connection->busy = false;
  connection->path_size = 0;
  connection->request.body.len = 0;
  if (status != 0 || connection->last || connection->left) {
    close_connection(connection);
    return;
  }
  llhttp_resume(&connection->parser);
  parse_input(connection);
}

static void write_reply(connection_t* connection, const char* status) {
  const page_t* page = connection->page;
  int size = snprintf(connection->head,
                      sizeof(connection->head),
                      "HTTP/1.1 %s\r\nContent-Length: %zu\r\n%s%s\r\n",
                      status,
                      page != NULL ? page->size : 0,
                      page != NULL ? "Content-Type: application/json\r\n"
                                     "Content-Encoding: zstd\r\n"
                                   : "",
                      connection->last ? "Connection: close\r\n" : "");
  uv_buf_t buffers[2] = {uv_buf_init(connection->head, (unsigned) size)};

  if (page != NULL)
    buffers[1] = uv_buf_init(page->bytes, (unsigned) page->size);
  check(uv_write(&connection->write,
                 (uv_stream_t*) &connection->tcp,
                 buffers,
                 page != NULL ? 2 : 1,
                 on_written),
        "write",
        "a reply");
}

static const char* http_status(int status) {
  switch (status) {
    case 0:
      return "200 OK";
    case UV_EINVAL:
      return "400 Bad Request";
    case UV_ENOENT:
      return "404 Not Found";
    case UV_EAGAIN:
      return "429 Too Many Requests";
    case UV_ETIMEDOUT:
      return "504 Gateway Timeout";
    default:
      return "500 Internal Server Error";
  }
}

void request_reply(request_t* request, int status, page_t* page) {
  connection_t* connection = (connection_t*) request;

  uvs_future_release(connection->flow);
  connection->flow = NULL;
  if (connection->left) {
    totals.abandoned++;
    free(page);
    close_connection(connection);
    return;
  }
  totals.succeeded += status == 0;
  connection->page = page;
  write_reply(connection, http_status(status));
}

static void start_request(connection_t* connection) {
  int err = UV_ENOENT;

  connection->path[connection->path_size] = '\0';
  if (connection->parser.method != HTTP_POST) {
    write_reply(connection, "501 Not Implemented");
    return;
  }
  if (tenants_assign(&connection->request, connection->path + 1))
    err = handler_start(&connection->flow, &connection->request);
  if (err == 0)
    totals.accepted++;
  else
    write_reply(connection, http_status(err));
}

static int on_url(llhttp_t* parser, const char* at, size_t size) {
  connection_t* connection = parser->data;

  if (size >= PATH_SIZE - connection->path_size)
    return HPE_USER;
  memcpy(connection->path + connection->path_size, at, size);
  connection->path_size += size;
  return 0;
}

static int on_body(llhttp_t* parser, const char* at, size_t size) {
  uv_buf_t* body = &((connection_t*) parser->data)->request.body;

  if (size > BODY_SIZE - body->len)
    return HPE_USER;
  memcpy(body->base + body->len, at, size);
  body->len += size;
  return 0;
}

static int on_message_complete(llhttp_t* parser) {
  ((connection_t*) parser->data)->last = !llhttp_should_keep_alive(parser);
  return HPE_PAUSED;
}

static void on_alloc(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  connection_t* connection = handle->data;

  (void) suggested;
  *buffer = uv_buf_init(connection->input + connection->input_size,
                        (unsigned) (INPUT_SIZE - connection->input_size));
}

/* It reads on during a request, which is how it learns that the client left. */
static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  connection_t* connection = stream->data;

  (void) buffer;
  if (size >= 0) {
    connection->input_size += (size_t) size;
    if (!connection->busy)
      parse_input(connection);
    return;
  }

  uv_read_stop(stream);
  if (size == UV_ENOBUFS)
    return;
  connection->left = true;
  if (connection->flow != NULL)
    uvs_future_cancel(connection->flow);
  else if (!connection->busy)
    close_connection(connection);
}

static void parse_input(connection_t* connection) {
  llhttp_t* parser = &connection->parser;
  llhttp_errno_t result =
      llhttp_execute(parser, connection->input, connection->input_size);
  size_t used = connection->input_size;

  if (result == HPE_PAUSED)
    used = (size_t) (llhttp_get_error_pos(parser) - connection->input);
  connection->input_size -= used;
  memmove(connection->input, connection->input + used, connection->input_size);
  /* It has stopped if requests that were sent ahead filled the buffer. */
  uv_read_start((uv_stream_t*) &connection->tcp, on_alloc, on_read);

  connection->busy = result != HPE_OK;
  if (result == HPE_PAUSED) {
    start_request(connection);
  } else if (result != HPE_OK) {
    connection->last = true;
    write_reply(connection, http_status(UV_EINVAL));
  }
}

int connection_accept(uv_stream_t* listener) {
  static const llhttp_settings_t settings = {
      .on_url = on_url,
      .on_body = on_body,
      .on_message_complete = on_message_complete};
  connection_t* connection = allocated(calloc(1, sizeof(*connection)));
  int err;

  uv_tcp_init(listener->loop, &connection->tcp);
  llhttp_init(&connection->parser, HTTP_REQUEST, &settings);
  connection->tcp.data = connection;
  connection->parser.data = connection;
  connection->request.body.base = connection->body;
  err = uv_accept(listener, (uv_stream_t*) &connection->tcp);
  return err != 0 ? err
                  : uv_read_start(
                        (uv_stream_t*) &connection->tcp, on_alloc, on_read);
}

static void close_when_idle(uv_handle_t* handle, void* unused) {
  connection_t* connection = handle->data;

  (void) unused;
  if (handle->type != UV_TCP || uv_is_closing(handle))
    return;
  connection->last = true;
  if (!connection->busy)
    close_connection(connection);
}

void connection_close_all(void) {
  uv_walk(uv_default_loop(), close_when_idle, NULL);
}
