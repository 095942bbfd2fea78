#include "redis/producer.h"

#include <string.h>

#include "redis/node.h"

enum {
  MAX_SIZE = 512 << 20, /* Redis's default limit for one argument */
  MAX_FIELDS = 65536,
  WINDOW = 1 << 20, /* no add is sent while this many bytes are unanswered */
  /* Servers that disagree about a slot would pass an add back and forth. */
  MAX_QUICK_REDIRECTS = 3
};

typedef struct uvs__redis_add_s {
  uvs_task_t task;
  uvs__redis_link_t link;
  uvs_redis_t* node;
  uvs_promise_t* promise;
  uvs_future_t* future;
  uvs__redis_command_t command;
  const uvs__redis_connection_t* sent_on; /* NULL while it waits here */
  uint64_t deadline;
  uint32_t redirects;
  uint16_t slot;
  bool from_program; /* no dead letter, and so counted in `unsettled` */
  char stream[];
} add_t;

void uvs__redis_producer_init(uvs_redis_t* node) {
  uvs__redis_list_init(&node->producer.queue);
}

static void destroy(add_t* add) {
  uvs_promise_release(add->promise);
  uvs_future_release(add->future);
  uvs__redis_command_clear(&add->command);
  uvs_free(add);
}

/* The count falls first, so that whoever sees the future settle finds room. */
static void settle(add_t* add, int status, const char* text) {
  uvs__redis_producer_t* producer = &add->node->producer;

  if (producer->next == add)
    producer->next = uvs__redis_list_next(&add->link);
  uvs__redis_list_remove(&add->link);
  if (add->from_program)
    atomic_fetch_sub_explicit(&producer->unsettled, 1, memory_order_relaxed);

  /* A dead letter's error goes on into an event, and is escaped there. */
  if (add->from_program && status != 0)
    uvs__redis_settle_escaped(add->promise, status, text);
  else
    uvs__redis_settle(add->promise, status, text);
  destroy(add);
}

static void take_back(add_t* add) {
  add->node->producer.unanswered_bytes -= add->command.size;
  add->sent_on = NULL;
}

static void back_off(uvs__redis_producer_t* producer,
                     const uvs__redis_error_t* why) {
  producer->flow = UVS__REDIS_BACKING_OFF;
  producer->setback = *why;
}

static bool follow_redirect(add_t* add,
                            const redisReply* reply,
                            const uvs__redis_address_t* from) {
  uvs__redis_address_t to;

  return uvs__redis_is_error(reply, "MOVED") &&
         uvs__redis_address_from_moved(&to, reply->str, from) &&
         uvs__redis_pool_redirect(&add->node->producer.pool, add->slot, &to) &&
         ++add->redirects <= MAX_QUICK_REDIRECTS;
}

/* The connection is sound, and the server may still serve other slots. */
static bool is_about_slot(const redisReply* reply) {
  return uvs__redis_is_error(reply, "MOVED") ||
         uvs__redis_is_error(reply, "ASK") ||
         uvs__redis_is_error(reply, "TRYAGAIN");
}

static void on_added(uvs__redis_connection_t* connection,
                     const redisReply* reply,
                     void* arg) {
  add_t* add = arg;
  uvs__redis_producer_t* producer = &add->node->producer;
  uvs__redis_error_t error;

  take_back(add);
  if (reply->type == REDIS_REPLY_STRING) {
    settle(add, 0, reply->str);
    return;
  }

  uvs__redis_error_clear(&error);
  uvs__redis_error_from_reply(&error, reply, "XADD", add->stream);
  if (follow_redirect(add, reply, &connection->address)) {
    if (producer->flow == UVS__REDIS_SENDING)
      producer->flow = UVS__REDIS_REWINDING;
  } else if (is_about_slot(reply)) {
    back_off(producer, &error);
  } else if (error.status == UV_ENOTCONN ||
             uvs__redis_is_error(reply, "NOAUTH")) { /* a token has expired */
    uvs__redis_reject(connection, reply, "XADD", add->stream);
  } else {
    settle(add, error.status, error.text);
  }
}

void uvs__redis_producer_send(uvs_redis_t* node) {
  uvs__redis_producer_t* producer = &node->producer;

  if (producer->flow == UVS__REDIS_REWINDING &&
      producer->unanswered_bytes == 0) {
    producer->flow = UVS__REDIS_SENDING;
    producer->next = uvs__redis_list_first(&producer->queue);
  }

  while (producer->flow == UVS__REDIS_SENDING && producer->next != NULL &&
         producer->unanswered_bytes < WINDOW) {
    add_t* add = producer->next;
    uvs__redis_connection_t* connection =
        uvs__redis_pool_route(&producer->pool, add->slot);

    /* Later adds must not overtake this one. It stays here until its connection
     * is ready, because only here can it expire. */
    if (connection->error.status != 0 || connection->login_steps > 0)
      return;

    producer->next = uvs__redis_list_next(&add->link);
    if (uvs_future_status(add->future) != UVS_PENDING) {
      settle(add, UV_ECANCELED, "");
      continue;
    }

    add->sent_on = connection;
    producer->unanswered_bytes += add->command.size;
    uvs__redis_send_copy(connection, &add->command, on_added, add);
  }
}

bool uvs__redis_producer_is_stalled(const uvs_redis_t* node) {
  const uvs__redis_producer_t* producer = &node->producer;

  if (producer->flow != UVS__REDIS_SENDING || producer->next == NULL)
    return producer->flow == UVS__REDIS_BACKING_OFF;
  return uvs__redis_pool_route(&producer->pool, producer->next->slot)
             ->login_steps > 0;
}

/* A server that refuses the login will refuse it again, so its adds fail. */
static void drop_connection(uvs__redis_producer_t* producer, size_t index) {
  const uvs__redis_connection_t* connection = producer->pool.connections[index];
  bool refused =
      connection->error.status != UV_ENOTCONN && connection->login_steps > 0;
  add_t* next;

  for (add_t* add = uvs__redis_list_first(&producer->queue); add != NULL;
       add = next) {
    next = uvs__redis_list_next(&add->link);
    if (add->sent_on == connection)
      take_back(add);
    if (refused && add->sent_on == NULL &&
        uvs__redis_pool_route(&producer->pool, add->slot) == connection)
      settle(add, connection->error.status, connection->error.text);
  }

  back_off(producer, &connection->error);
  uvs__redis_pool_drop(&producer->pool, index);
}

void uvs__redis_producer_recover(uvs_redis_t* node) {
  for (size_t i = 1; i < node->producer.pool.count; i++) {
    if (node->producer.pool.connections[i]->error.status != 0)
      drop_connection(&node->producer, i);
  }
}

void uvs__redis_producer_tick(uvs_redis_t* node) {
  static const uvs__redis_error_t no_answer = {
      UV_ENOTCONN, "the server has not answered yet"};
  const uvs__redis_session_t* session = &node->session;
  uvs__redis_producer_t* producer = &node->producer;
  uint64_t now = uv_now(&node->loop);

  if (producer->flow == UVS__REDIS_BACKING_OFF) {
    producer->flow = UVS__REDIS_REWINDING;
    uvs__redis_producer_expire(node, now, &producer->setback);
  } else if (session->state != UVS__REDIS_UP ||
             uvs__redis_producer_is_stalled(node)) {
    uvs__redis_producer_expire(
        node, now, session->outage.status != 0 ? &session->outage : &no_answer);
  }
}

void uvs__redis_producer_disconnect(uvs_redis_t* node) {
  uvs__redis_producer_t* producer = &node->producer;

  for (add_t* add = uvs__redis_list_first(&producer->queue);
       add != NULL && producer->unanswered_bytes > 0;
       add = uvs__redis_list_next(&add->link)) {
    if (add->sent_on != NULL)
      take_back(add);
  }
  producer->flow = UVS__REDIS_REWINDING;
  uvs__redis_pool_close(&producer->pool);
}

size_t uvs__redis_producer_expire(uvs_redis_t* node,
                                  uint64_t time,
                                  const uvs__redis_error_t* why) {
  size_t count = 0;
  add_t* next;

  for (add_t* add = uvs__redis_list_first(&node->producer.queue);
       add != NULL && add->deadline <= time;
       add = next) {
    next = uvs__redis_list_next(&add->link);
    if (add->sent_on == NULL) {
      settle(add, why->status, why->text);
      count++;
    }
  }
  return count;
}

static void on_arrival(uvs_task_t* task) {
  add_t* add = task->data;
  uvs_redis_t* node = add->node;

  add->deadline =
      uv_now(&node->loop) + (uint64_t) node->config.options.add_timeout_ms;
  uvs__redis_list_append(&node->producer.queue, &add->link, add);
  if (node->producer.next == NULL)
    node->producer.next = add;
}

/* Any thread. `more` is NULL for the program's own adds. */
static int post(uvs_future_t** id,
                uvs_redis_t* node,
                const char* stream,
                const uvs_redis_field_t* fields,
                size_t count,
                const char* const* more) {
  size_t size = strlen(stream) + 1;
  add_t* add = uvs_malloc(sizeof(*add) + size);

  if (add == NULL)
    return UV_ENOMEM;

  *add = (add_t){.task = {.data = add},
                 .node = node,
                 .slot = uvs__redis_slot_of(stream),
                 .from_program = more == NULL};
  memcpy(add->stream, stream, size);
  UVS__REDIS_WORDS(&add->command, "XADD", stream, "*");
  uvs__redis_command_fields(&add->command, fields, count);
  if (more != NULL)
    uvs__redis_command_words(&add->command, more);
  if (add->command.out_of_memory ||
      uvs_promise_create(&add->promise, &add->future) != 0) {
    destroy(add);
    return UV_ENOMEM;
  }

  uvs_future_retain(add->future);
  *id = add->future;
  /* It cannot fail: an attached loop has no bound, and a close waits for it. */
  uvs_post(node->executor, &add->task, on_arrival);
  return 0;
}

int uvs__redis_add_dead_letter(uvs_future_t** id,
                               uvs_redis_t* node,
                               const char* stream,
                               const uvs_redis_job_t* job,
                               const char* const* more) {
  return post(id, node, stream, job->fields, job->field_count, more);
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

static bool take_room(uvs_redis_t* node) {
  _Atomic(int32_t)* unsettled = &node->producer.unsettled;
  int32_t seen = atomic_load_explicit(unsettled, memory_order_relaxed);

  while (seen < node->config.options.max_adds) {
    if (atomic_compare_exchange_weak_explicit(unsettled,
                                              &seen,
                                              seen + 1,
                                              memory_order_relaxed,
                                              memory_order_relaxed))
      return true;
  }
  return false;
}

int uvs_redis_add(uvs_future_t** id,
                  uvs_redis_t* node,
                  const char* stream,
                  const uvs_redis_field_t* fields,
                  size_t count) {
  int err;

  if (id == NULL || node == NULL || stream == NULL || *stream == '\0' ||
      fields == NULL || count == 0)
    return UV_EINVAL;

  err = check_fields(fields, count);
  if (err != 0)
    return err;
  if (!take_room(node))
    return UV_EAGAIN;

  err = post(id, node, stream, fields, count, NULL);
  if (err != 0)
    atomic_fetch_sub_explicit(
        &node->producer.unsettled, 1, memory_order_relaxed);
  return err;
}
