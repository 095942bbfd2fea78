#include "redis/close.h"

#include "redis/group.h"
#include "redis/node.h"
#include "redis/outcome.h"

int uvs__redis_close_init(uvs_redis_t* node) {
  return uvs_promise_create(&node->closing.promise, &node->closing.future);
}

static void on_overdue(uv_timer_t* timer) {
  uvs_redis_t* node = timer->data;

  node->closing.overdue = true;
  if (node->jobs.running > 0)
    node->closing.status = UV_ETIMEDOUT;
  uvs__redis_jobs_cancel(node);
}

static void begin(uvs_task_t* task) {
  uvs_redis_t* node = task->data;
  uvs__redis_closing_t* closing = &node->closing;

  closing->stage = UVS__REDIS_DRAINING;
  uvs__redis_jobs_stop(node);
  uvs__redis_request_audit(node);
  uv_timer_init(&node->loop, &closing->timer);
  closing->timer.data = node;
  uv_timer_start(&closing->timer, on_overdue, closing->grace_ms, 0);
}

int uvs_redis_close(uvs_future_t** closed,
                    uvs_redis_t* node,
                    uint64_t grace_ms) {
  if (closed == NULL || node == NULL)
    return UV_EINVAL;
  if (atomic_exchange_explicit(
          &node->closing.called, true, memory_order_relaxed))
    return UV_EALREADY;

  uvs_future_retain(node->closing.future);
  *closed = node->closing.future;
  node->closing.grace_ms = grace_ms;
  node->closing.task.data = node;
  return uvs_post(node->executor, &node->closing.task, begin);
}

static void give_up_on_adds(uvs_redis_t* node) {
  static const uvs__redis_error_t closed = {
      UV_ENOTCONN, "the node was closed while it had no connection"};

  if (uvs__redis_producer_expire(node, UINT64_MAX, &closed) > 0)
    node->closing.status = UV_ETIMEDOUT;
  uvs__redis_outcomes_collect(node);
}

/* What has a connection is still sent, however late. */
static void give_up(uvs_redis_t* node, bool up) {
  if (!up || uvs__redis_producer_is_stalled(node))
    give_up_on_adds(node);
  if (!up && uvs__redis_outcomes_abandon(node) > 0)
    node->closing.status = UV_ETIMEDOUT;
}

/* A job counts its adds before it ends, so none can follow this. */
static bool is_drained(uvs_redis_t* node, bool up) {
  return node->jobs.held == 0 && !(up && uvs__redis_needs_audit(node)) &&
         atomic_load_explicit(&node->producer.unsettled,
                              memory_order_relaxed) == 0;
}

bool uvs__redis_close_step(uvs_redis_t* node) {
  uvs__redis_closing_t* closing = &node->closing;
  bool up = node->session.state == UVS__REDIS_UP;

  if (closing->stage == UVS__REDIS_DRAINING) {
    /* Entries may take any time to arrive, only to be given back. Once a reply
     * has begun the server has run the read, so the audit will find them. */
    if (node->reading.receiving)
      uvs__redis_connection_close(&node->reading);
    if (closing->overdue && node->jobs.running == 0)
      give_up(node, up);
    if (!is_drained(node, up))
      return false;

    closing->stage = UVS__REDIS_LEAVING;
    if (up) {
      uvs__redis_group_leave(node);
      uvs__redis_connection_flush(&node->control);
    }
  }

  if (closing->stage != UVS__REDIS_LEAVING ||
      (up && node->control.unanswered > 0))
    return false;

  uv_close((uv_handle_t*) &closing->timer, NULL);
  return true;
}
