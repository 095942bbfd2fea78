#include "redis/client/connection.h"

#include <stdio.h>
#include <string.h>

#include "uvsched/memory.h"

enum {
  CHUNK = 32 << 10, /* bytes for one write */
  /* A server's idle timeout is at least a second. One that hangs up sooner has
   * another reason, and must not be called again without a pause. */
  SHORTEST_IDLE_MS = 500
};

typedef uvs__redis_connection_t connection_t;

typedef struct uvs__redis_request_s {
  uvs__redis_link_t link;
  uvs__redis_reply_cb cb;
  void* arg;
  int64_t start; /* of its bytes, in the stream to the server */
  int64_t end;
  char bytes[];
} request_t;

static bool is_usable(const connection_t* connection) {
  return connection->network != NULL && connection->error.status == 0;
}

void uvs__redis_send_copy(connection_t* connection,
                          const uvs__redis_command_t* command,
                          uvs__redis_reply_cb cb,
                          void* arg) {
  char head[32];
  size_t head_size =
      (size_t) snprintf(head, sizeof(head), "*%zu\r\n", command->count);
  size_t size = head_size + command->size;
  request_t* request;

  if (!is_usable(connection))
    return;

  request = command->out_of_memory ? NULL : uvs_malloc(sizeof(*request) + size);
  if (request == NULL) {
    uvs__redis_error_from_code(&connection->error, UV_ENOMEM);
    return;
  }

  request->cb = cb;
  request->arg = arg;
  request->start = connection->queued;
  request->end = connection->queued + (int64_t) size;
  memcpy(request->bytes, head, head_size);
  memcpy(request->bytes + head_size, command->bytes, command->size);

  uvs__redis_list_append(&connection->requests, &request->link, request);
  connection->queued = request->end;
  connection->unanswered++;
  if (connection->unwritten == NULL)
    connection->unwritten = request;
}

void uvs__redis_send(connection_t* connection,
                     uvs__redis_command_t* command,
                     uvs__redis_reply_cb cb,
                     void* arg) {
  uvs__redis_send_copy(connection, command, cb, arg);
  uvs__redis_command_clear(command);
}

void uvs__redis_reject(connection_t* connection,
                       const redisReply* reply,
                       const char* command,
                       const char* key) {
  if (uvs__redis_is_error(reply, "MOVED"))
    uvs__redis_address_from_moved(
        &connection->moved_to, reply->str, &connection->address);
  uvs__redis_error_from_reply(&connection->error, reply, command, key);
}

bool uvs__redis_expect(connection_t* connection,
                       const redisReply* reply,
                       int type,
                       const char* command,
                       const char* key) {
  if (reply->type != type)
    uvs__redis_reject(connection, reply, command, key);
  return reply->type == type;
}

static void on_hello(connection_t* connection,
                     const redisReply* reply,
                     void* arg) {
  (void) arg;
  uvs__redis_login_check(connection->login, reply, &connection->error);
  if (is_usable(connection))
    connection->login_steps--;
}

static void on_selected(connection_t* connection,
                        const redisReply* reply,
                        void* arg) {
  (void) arg;
  if (uvs__redis_expect(connection, reply, REDIS_REPLY_STATUS, "SELECT", NULL))
    connection->login_steps--;
}

static void log_in(connection_t* connection) {
  const uvs__redis_login_t* login = connection->login;
  uvs__redis_command_t command = {0};

  connection->opened_at = uv_now(connection->network->loop);
  uvs__redis_login_command(login, &command, &connection->error);
  uvs__redis_send(connection, &command, on_hello, NULL);
  if (login->database != 0) {
    UVS__REDIS_WORDS(&command, "SELECT");
    uvs__redis_command_number(&command, (uint64_t) login->database);
    uvs__redis_send(connection, &command, on_selected, NULL);
  }
  connection->login_steps = connection->unanswered;
  connection->login_end = connection->queued;
}

void uvs__redis_connection_open(connection_t* connection,
                                const uvs__redis_network_t* network,
                                const uvs__redis_login_t* login,
                                const uvs__redis_address_t* address) {
  *connection =
      (connection_t){.network = network, .login = login, .address = *address};
  uvs__redis_list_init(&connection->requests);
  log_in(connection);
  if (is_usable(connection))
    uvs__redis_transport_open(&connection->transport,
                              network,
                              &connection->address,
                              &connection->error);
}

void uvs__redis_connection_close(connection_t* connection) {
  request_t* next;

  if (connection->network == NULL)
    return;

  uvs__redis_transport_close(&connection->transport);
  for (request_t* request = uvs__redis_list_first(&connection->requests);
       request != NULL;
       request = next) {
    next = uvs__redis_list_next(&request->link);
    uvs_free(request);
  }
  *connection = (connection_t){.network = NULL};
}

/* Nothing is unanswered, so the positions in the stream can simply go on. */
static void reopen(connection_t* connection) {
  uvs__redis_error_clear(&connection->error);
  connection->receiving = false;
  log_in(connection);
  if (is_usable(connection))
    uvs__redis_transport_reopen(&connection->transport);
}

static void dispatch(connection_t* connection, const redisReply* reply) {
  request_t* request = uvs__redis_list_first(&connection->requests);

  if (request == NULL) {
    uvs__redis_error_set(
        &connection->error, UV_ENOTCONN, "the server replied unasked");
    return;
  }

  uvs__redis_list_remove(&request->link);
  connection->unanswered--;
  connection->receiving = false;
  request->cb(connection, reply, request->arg);
  /* A server does so for a command that is too large for it, and then hangs up.
   */
  if (request == connection->unwritten)
    uvs__redis_error_set(&connection->error,
                         UV_ENOTCONN,
                         "the server replied before the command's end");
  uvs_free(request);
}

void uvs__redis_connection_receive(connection_t* connection) {
  redisReply* reply;

  if (!is_usable(connection))
    return;

  if (uvs__redis_transport_step(&connection->transport)) {
    connection->receiving = true;
    connection->silent_ms = 0;
  }
  if (connection->error.status != 0 && connection->unanswered == 0 &&
      uv_now(connection->network->loop) - connection->opened_at >=
          SHORTEST_IDLE_MS)
    reopen(connection);

  while (is_usable(connection) &&
         (reply = uvs__redis_transport_reply(&connection->transport)) != NULL) {
    dispatch(connection, reply);
    freeReplyObject(reply);
  }
}

static int64_t at_most(int64_t value, int64_t limit) {
  return value < limit ? value : limit;
}

static void write_up_to(connection_t* connection, int64_t limit) {
  while (connection->written < limit) {
    request_t* request = connection->unwritten;
    int64_t end = at_most(request->end, limit);

    uvs__redis_transport_write(
        &connection->transport,
        &request->bytes[connection->written - request->start],
        (size_t) (end - connection->written));
    connection->written = end;
    if (end == request->end)
      connection->unwritten = uvs__redis_list_next(&request->link);
  }
}

void uvs__redis_connection_flush(connection_t* connection) {
  int64_t limit =
      connection->login_steps > 0 ? connection->login_end : connection->queued;

  while (is_usable(connection) &&
         uvs__redis_transport_flush(&connection->transport) &&
         connection->written < limit)
    write_up_to(connection, at_most(limit, connection->written + CHUNK));
}

/* Only until the oldest command is across. The kernel of a server that has
 * stopped goes on accepting the bytes of later ones. */
static bool is_uploading(connection_t* connection, const request_t* oldest) {
  int64_t before = connection->delivered;
  int64_t now = connection->written -
                uvs__redis_transport_backlog(&connection->transport);

  if (now <= before)
    return false;

  connection->delivered = now;
  return before < oldest->end;
}

void uvs__redis_connection_tick(connection_t* connection,
                                uint64_t tick_ms,
                                uint64_t limit_ms) {
  if (!is_usable(connection) || connection->unanswered == 0)
    return;

  if (is_uploading(connection, uvs__redis_list_first(&connection->requests)))
    connection->silent_ms = 0;
  if (connection->silent_ms >= limit_ms) {
    connection->silent_ms = 0;
    uvs__redis_transport_time_out(&connection->transport);
  }
  connection->silent_ms += tick_ms;
}
