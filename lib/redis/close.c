#include "redis/close.h"

#include "redis/add.h"
#include "redis/job.h"
#include "redis/outcome.h"
#include "redis/session.h"

static void on_overdue(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;

  node->closing.overdue = true;
  if (node->in_flight > 0)
    node->closing.status = UV_ETIMEDOUT;
  uvs__redis_jobs_cancel(node);
}

static void begin(uvs_task_t* task) {
  uvs_redis_t* node = task->data;
  uvs__redis_closing_t* closing = &node->closing;

  closing->stage = UVS__REDIS_DRAINING;
  node->intake.stopped = true;
  uv_timer_init(&node->loop, &closing->timer);
  closing->timer.data = node;
  uv_timer_start(&closing->timer, on_overdue, closing->grace_ms, 0);
}

int uvs_redis_close(uvs_future_t** closed,
                    uvs_redis_t* node,
                    uint64_t grace_ms) {
  if (closed == NULL || node == NULL)
    return UV_EINVAL;
  if (atomic_exchange(&node->close_called, true))
    return UV_EALREADY;

  uvs_future_retain(node->closing.future);
  *closed = node->closing.future;
  node->closing.grace_ms = grace_ms;
  node->closing.task.data = node;
  return uvs_post(node->executor, &node->closing.task, begin);
}

static void on_left(redisAsyncContext* context, void* reply, void* arg) {
  (void) arg;
  uvs__redis_heard(context, reply);
}

/* Deleting a consumer would lose its pending entries, and it can get some that
 * the node never sees, from a read on a connection that was given up. Only a
 * script can look and delete in one step. If it is refused, the name stays. */
static void leave(uvs_redis_t* node) {
  static const char script[] =
      "local stream, group, consumer = KEYS[1], ARGV[1], ARGV[2] "
      "if #redis.call('XPENDING', stream, group, '-', '+', 1, consumer) == 0 "
      "then redis.call('XGROUP', 'DELCONSUMER', stream, group, consumer) end";

  for (size_t i = 0; i < node->options.stream_count; i++) {
    uvs__redis_command_t command = {0};

    UVS__REDIS_WORDS(&command, "EVAL", script, "1", node->sources[i].name);
    UVS__REDIS_WORDS(&command, node->options.group, node->consumer);
    uvs__redis_send(&node->session.main, &command, on_left, NULL);
  }
}

static void give_up(uvs_redis_t* node) {
  static const uvs__redis_fault_t closed = {
      UV_ENOTCONN, "the node was closed while it had no connection"};

  if (!TAILQ_EMPTY(&node->ended) || !TAILQ_EMPTY(&node->unsent))
    node->closing.status = UV_ETIMEDOUT;
  uvs__redis_outcomes_abandon(node);
  uvs__redis_adds_expire(node, UINT64_MAX, &closed);
}

/* A job counts its adds before it ends, so none can follow this. */
static bool is_drained(uvs_redis_t* node) {
  return node->in_flight == 0 && !node->intake.busy &&
         TAILQ_EMPTY(&node->ended) && TAILQ_EMPTY(&node->told) &&
         atomic_load(&node->adds) == 0;
}

void uvs__redis_close_step(uvs_redis_t* node) {
  uvs__redis_closing_t* closing = &node->closing;
  bool up = node->session.state == UVS__REDIS_UP;

  if (closing->stage == UVS__REDIS_DRAINING) {
    if (closing->overdue && !up && node->in_flight == 0)
      give_up(node);
    if (!is_drained(node))
      return;

    closing->stage = UVS__REDIS_LEAVING;
    if (up)
      leave(node);
  }

  if (closing->stage != UVS__REDIS_LEAVING ||
      (up && node->session.main.unanswered > 0))
    return;

  uvs__redis_session_end(node);
  uv_close((uv_handle_t*) &closing->timer, NULL);
  uv_close((uv_handle_t*) &node->tick, NULL);
  uv_close((uv_handle_t*) &node->pump, NULL);
  uvs_executor_close(node->executor, NULL, NULL);
}
