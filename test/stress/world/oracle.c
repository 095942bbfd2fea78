#include "stress/world/oracle.h"

void oracle_attempt(void) {
  world.unfinished++;
}

void oracle_finished(void) {
  REQUIRE(--world.unfinished >= 0);
}

void oracle_accepted(const target_t* target, bool counted) {
  world.accepted++;
  if (counted && is_private(target))
    target->model->enqueued++;
}

void oracle_refused(const target_t* target,
                    const target_t* reply,
                    bool counted,
                    int err) {
  if (err == UV_EAGAIN)
    REQUIRE(is_private(target) &&
            target->model->options.queue_capacity != UVS_OFF);
  else if (err == UV_ESRCH)
    REQUIRE(may_be_degraded(target) ||
            (reply != NULL && may_be_degraded(reply)));
  else
    REQUIRE_EQ(err, world.stopping ? UV_ESHUTDOWN : 0);

  if (counted && is_private(target))
    target->model->rejected++;
  oracle_finished();
}

void oracle_ended(const target_t* target, bool ran, int status) {
  if (!is_private(target))
    return;

  if (ran)
    target->model->executed++;
  else if (status == UV_ETIMEDOUT)
    target->model->expired++;
  else if (status == UV_ENOBUFS)
    target->model->discarded++;
  else
    target->model->cancelled++;
}

static void check_placement(const target_t* target) {
  uv_thread_t self = uv_thread_self();

  if (is_private(target)) {
    REQUIRE(uvs_current() == target->executor);
    REQUIRE(target->kind != ON_WORKER || uvs_current_thread() == target->index);
  } else {
    REQUIRE(uv_thread_equal(&self, &target->thread));
  }
}

/* `occupied` is relaxed, so that it orders nothing that the library should. */
void oracle_enter(target_t* target, bool inheritable) {
  REQUIRE(!target->closed);
  REQUIRE(target->model == NULL || !target->model->closed);
  if (!inheritable || !may_be_degraded(target))
    check_placement(target);
  if (target->kind != ON_POOL)
    REQUIRE(!atomic_exchange_explicit(
        &target->occupied, true, memory_order_relaxed));
}

void oracle_leave(target_t* target) {
  atomic_store_explicit(&target->occupied, false, memory_order_relaxed);
}
