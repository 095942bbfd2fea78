#include "stress/world/oracle.h"

_Thread_local caller_t caller;

void become_producer(int producer) {
  caller.producer = producer;
  caller.last_number = 1;
}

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
    REQUIRE(target->bounded ||
            (is_private(target) &&
             target->model->options.queue_capacity != UVS_OFF));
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

static void check_thread(const target_t* target) {
  uv_thread_t self = uv_thread_self();

  if (is_private(target)) {
    REQUIRE(uvs_current() == target->executor);
    REQUIRE(target->kind != ON_WORKER || uvs_current_thread() == target->index);
  } else {
    REQUIRE(uv_thread_equal(&self, &target->thread));
  }
}

void oracle_check_place(const target_t* target, bool inheritable) {
  REQUIRE(!target->closed);
  REQUIRE(target->model == NULL || !target->model->closed);
  if (!inheritable || !may_be_degraded(target))
    check_thread(target);
}

/* `occupied` is relaxed, so that it orders nothing that the library should. */
void oracle_enter(target_t* target, bool inheritable) {
  oracle_check_place(target, inheritable);
  if (target->kind != ON_POOL)
    REQUIRE(!atomic_exchange_explicit(
        &target->occupied, true, memory_order_relaxed));
}

void oracle_leave(target_t* target) {
  atomic_store_explicit(&target->occupied, false, memory_order_relaxed);
}

void oracle_in_order(uint64_t* latest, int priority, uint64_t number) {
  latest += priority - UVS_PRIORITY_LOW;
  REQUIRE(number > *latest);
  *latest = number;
}

void oracle_check_dropped(const target_t* target, int status, bool cancelled) {
  if (status == UV_ENOBUFS) {
    REQUIRE(may_discard(target));
  } else if (status == UV_ESRCH) {
    REQUIRE(may_be_degraded(target));
  } else {
    REQUIRE_EQ(status, UV_ECANCELED);
    REQUIRE(cancelled || world.stopping);
  }
}

bool oracle_should_kill_thread(rng_t* rng, const target_t* target) {
  if (uvs_current_thread() == -1 || caller.submitting ||
      !one_in(rng, world.death_odds))
    return false;

  target->model->deaths++;
  return true;
}
