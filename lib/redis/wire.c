#include "redis/wire.h"

#include <adapters/libuv.h>
#include <fcntl.h>

static void note_error(uvs__redis_wire_t* wire,
                       const redisAsyncContext* context) {
  uvs__redis_fault(wire->fault, UV_ENOTCONN, "%s", context->c.errstr);
}

/* hiredis frees the context when this returns. */
static void on_ended(const redisAsyncContext* context, int status) {
  uvs__redis_wire_t* wire = context->data;

  if (status == REDIS_OK)
    return;

  note_error(wire, context);
  wire->context = NULL;
}

void uvs__redis_wire_open(uvs__redis_wire_t* wire,
                          uv_loop_t* loop,
                          const uvs_redis_options_t* options) {
  redisAsyncContext* context =
      options->path != NULL ? redisAsyncConnectUnix(options->path)
                            : redisAsyncConnect(options->host, options->port);

  if (context != NULL && context->err != 0) {
    note_error(wire, context);
    redisAsyncFree(context);
    return;
  }

  if (context != NULL && redisLibuvAttach(context, loop) != REDIS_OK) {
    context->ev.cleanup = NULL; /* it is set, but has nothing to clean */
    redisAsyncFree(context);
    context = NULL;
  }
  if (context == NULL) {
    uvs__redis_fault(wire->fault, UV_ENOMEM, "out of memory");
    return;
  }

  fcntl(context->c.fd, F_SETFD, FD_CLOEXEC);
  context->data = wire;
  redisAsyncSetConnectCallback(context, on_ended);
  redisAsyncSetDisconnectCallback(context, on_ended);
  wire->context = context;
}

void uvs__redis_wire_close(uvs__redis_wire_t* wire) {
  if (wire->context != NULL)
    redisAsyncFree(wire->context);
  *wire = (uvs__redis_wire_t){.fault = wire->fault};
}

void uvs__redis_send_encoded(uvs__redis_wire_t* wire,
                             uv_buf_t bytes,
                             redisCallbackFn* cb,
                             void* arg) {
  if (wire->fault->status != 0)
    return;

  if (bytes.base != NULL &&
      redisAsyncFormattedCommand(
          wire->context, cb, arg, bytes.base, bytes.len) == REDIS_OK)
    wire->unanswered++;
  else
    uvs__redis_fault(wire->fault, UV_ENOMEM, "out of memory");
}

void uvs__redis_send(uvs__redis_wire_t* wire,
                     uvs__redis_command_t* command,
                     redisCallbackFn* cb,
                     void* arg) {
  uv_buf_t bytes = uvs__redis_encode(command);

  uvs__redis_send_encoded(wire, bytes, cb, arg);
  redisFreeCommand(bytes.base);
}

bool uvs__redis_heard(redisAsyncContext* context, const redisReply* reply) {
  uvs__redis_wire_t* wire = context->data;

  wire->unanswered--;
  wire->silent_ms = 0;
  return reply != NULL;
}

bool uvs__redis_expect(redisAsyncContext* context,
                       const redisReply* reply,
                       int type,
                       const char* command,
                       const char* key) {
  uvs__redis_wire_t* wire = context->data;

  if (!uvs__redis_heard(context, reply))
    return false;

  if (reply->type != type)
    uvs__redis_fault_reply(wire->fault, reply, command, key);
  return reply->type == type;
}

static bool is_deaf(const uvs__redis_wire_t* wire) {
  const redisLibuvEvents* events;

  if (wire->context == NULL)
    return false;

  events = wire->context->ev.data;
  return !uv_is_active((const uv_handle_t*) &events->handle);
}

/* libuv stops polling a socket that is refused or reset. The adapter of hiredis
 * 0.14 then tells nobody; later ones read once, and miss the error if data came
 * before it. */
void uvs__redis_wire_check(uvs__redis_wire_t* wire) {
  if (is_deaf(wire))
    redisAsyncHandleRead(wire->context);
  if (is_deaf(wire))
    uvs__redis_fault(wire->fault, UV_ENOTCONN, "Connection reset by peer");
}

void uvs__redis_wire_tick(uvs__redis_wire_t* wire,
                          uint64_t tick_ms,
                          uint64_t limit_ms) {
  if (wire->unanswered == 0)
    return;

  if (wire->silent_ms >= limit_ms)
    uvs__redis_fault(wire->fault, UV_ENOTCONN, "the server does not answer");
  wire->silent_ms += tick_ms;
}
