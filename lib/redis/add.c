/* Producing. The caller's thread encodes the command, and the node keeps it
 * until the server has answered. */
#include "redis/add.h"

#include <stdlib.h>
#include <string.h>

/* The size is Redis's default limit for one argument. */
enum { MAX_SIZE = 512 << 20, MAX_FIELDS = 65536 };

/* No add is sent while this many bytes are unanswered. Renewals and outcomes
 * wait behind them, and hiredis moves all its unsent bytes after each write. */
enum { WINDOW = 1 << 20 };

typedef struct uvs__redis_add_s {
  uvs_task_t task;
  TAILQ_ENTRY(uvs__redis_add_s) link;
  uvs_redis_t* node;
  uvs_promise_t* promise;
  uvs_future_t* future;
  uv_buf_t command;
  uint64_t deadline;
  char stream[];
} add_t;

static void destroy(add_t* add) {
  uvs_promise_release(add->promise);
  uvs_future_release(add->future);
  redisFreeCommand(add->command.base);
  free(add);
}

/* Before its future settles, so that whoever sees that finds room. */
static void retire(uvs__redis_adds_t* list, add_t* add) {
  TAILQ_REMOVE(list, add, link);
  atomic_fetch_sub(&add->node->adds, 1);
}

static void on_added(redisAsyncContext* context, void* answer, void* arg) {
  const redisReply* reply = answer;
  uvs__redis_fault_t fault = {0};
  add_t* add = arg;

  if (!uvs__redis_heard(context, reply))
    return;

  if (reply->type != REDIS_REPLY_STRING)
    uvs__redis_fault_reply(&fault, reply, "XADD", add->stream);
  if (fault.status == UV_ENOTCONN) {
    uvs__redis_fault(&add->node->session.fault, fault.status, "%s", fault.text);
    return;
  }

  add->node->sent_bytes -= add->command.len;
  retire(&add->node->sent, add);
  if (fault.status != 0) {
    uvs__redis_fault_settle(&fault, add->promise);
  } else {
    char* id = strdup(reply->str);

    uvs_promise_settle(add->promise, id != NULL ? 0 : UV_ENOMEM, id, free);
  }
  destroy(add);
}

void uvs__redis_adds_send(uvs_redis_t* node) {
  add_t* next;

  for (add_t* add = TAILQ_FIRST(&node->unsent);
       add != NULL && node->sent_bytes < WINDOW;
       add = next) {
    next = TAILQ_NEXT(add, link);
    if (uvs_future_status(add->future) != UVS_PENDING) { /* cancelled */
      retire(&node->unsent, add);
      destroy(add);
      continue;
    }

    TAILQ_REMOVE(&node->unsent, add, link);
    TAILQ_INSERT_TAIL(&node->sent, add, link);
    node->sent_bytes += add->command.len;
    uvs__redis_send_encoded(&node->session.main, add->command, on_added, add);
  }
}

void uvs__redis_adds_requeue(uvs_redis_t* node) {
  TAILQ_CONCAT(&node->sent, &node->unsent, link);
  TAILQ_CONCAT(&node->unsent, &node->sent, link);
  node->sent_bytes = 0;
}

void uvs__redis_adds_expire(uvs_redis_t* node,
                            uint64_t time,
                            const uvs__redis_fault_t* why) {
  add_t* next;

  for (add_t* add = TAILQ_FIRST(&node->unsent);
       add != NULL && add->deadline <= time;
       add = next) {
    next = TAILQ_NEXT(add, link);
    retire(&node->unsent, add);
    uvs__redis_fault_settle(why, add->promise);
    destroy(add);
  }
}

static void on_arrival(uvs_task_t* task) {
  add_t* add = task->data;
  uvs_redis_t* node = add->node;

  add->deadline = uv_now(&node->loop) + (uint64_t) node->options.add_timeout_ms;
  TAILQ_INSERT_TAIL(&node->unsent, add, link);
}

static int take_from(size_t* budget, uv_buf_t bytes) {
  if (bytes.base == NULL && bytes.len > 0)
    return UV_EINVAL;
  if (bytes.len > *budget)
    return UV_E2BIG;

  *budget -= bytes.len;
  return 0;
}

static int check_fields(const uvs_redis_field_t* fields, size_t count) {
  size_t budget = MAX_SIZE;
  int err = count > MAX_FIELDS ? UV_E2BIG : 0;

  for (size_t i = 0; i < count && err == 0; i++) {
    err = take_from(&budget, fields[i].name);
    if (err == 0)
      err = take_from(&budget, fields[i].value);
  }
  return err;
}

static add_t* create(uvs_redis_t* node,
                     const char* stream,
                     const uvs_redis_field_t* fields,
                     size_t count) {
  size_t size = strlen(stream) + 1;
  add_t* add = calloc(1, sizeof(*add) + size);
  uvs__redis_command_t command = {0};

  if (add == NULL)
    return NULL;

  add->task.data = add;
  add->node = node;
  memcpy(add->stream, stream, size);
  UVS__REDIS_WORDS(&command, "XADD", stream, "*");
  uvs__redis_fields(&command, fields, count);
  add->command = uvs__redis_encode(&command);
  if (add->command.base != NULL &&
      uvs_promise_create(&add->promise, &add->future) == 0)
    return add;

  destroy(add);
  return NULL;
}

static bool take_room(uvs_redis_t* node) {
  int32_t adds = atomic_load(&node->adds);

  while (adds < node->options.max_adds) {
    if (atomic_compare_exchange_weak(&node->adds, &adds, adds + 1))
      return true;
  }
  return false;
}

int uvs_redis_add(uvs_future_t** id,
                  uvs_redis_t* node,
                  const char* stream,
                  const uvs_redis_field_t* fields,
                  size_t count) {
  add_t* add;
  int err;

  if (id == NULL || node == NULL || stream == NULL || *stream == '\0' ||
      fields == NULL || count == 0)
    return UV_EINVAL;

  err = check_fields(fields, count);
  if (err != 0)
    return err;
  if (!take_room(node))
    return UV_EAGAIN;

  add = create(node, stream, fields, count);
  if (add == NULL) {
    atomic_fetch_sub(&node->adds, 1);
    return UV_ENOMEM;
  }

  uvs_future_retain(add->future);
  *id = add->future;
  /* An attached loop has no bound, and a close waits for `adds`. */
  uvs_post(node->executor, &add->task, on_arrival);
  return 0;
}
