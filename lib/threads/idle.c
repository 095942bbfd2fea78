#include "threads/idle.h"

#include "threads/table.h"

void uvs__idle_init(uvs__idle_set_t* idle) {
  atomic_init(&idle->watched_until, UVS__NEVER);
}

static void count_as_woken(uvs__idle_set_t* idle, uvs__sleep_t sleep) {
  if (sleep != UVS__POLLING)
    atomic_fetch_add(&idle->searching, 1);
  atomic_fetch_sub(&idle->sleeping, 1);
}

uvs__sleep_t uvs__idle_wake(uvs__thread_t* thread) {
  uvs__sleep_t sleep = uvs__parker_claim(&thread->parker);

  if (sleep == UVS__AWAKE)
    return sleep;

  /* Before the slow signal, so that other producers need not wake a second. */
  count_as_woken(&thread->threads->idle, sleep);
  uvs__parker_signal(&thread->parker, sleep, thread == uvs__thread_self());
  return sleep;
}

static bool is_parked(uvs__sleep_t sleep) {
  return sleep != UVS__AWAKE && sleep != UVS__POLLING;
}

static bool wake_polling_threads(uvs__threads_t* threads, uint64_t deadline) {
  uint32_t woken = atomic_load(&threads->idle.pollers_woken);
  /* Whether one really sleeps matters only if the pool could add a thread. */
  bool likely = !uvs__threads_can_grow(threads);

  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    uvs__thread_t* thread = threads->all[i];

    if (uvs__parker_sleep(&thread->parker) == UVS__AWAKE)
      continue;

    likely = likely || uvs__usage_blocked_in_poll(&thread->usage);
    if (uvs__parker_sleep(&thread->parker) == UVS__POLLING &&
        atomic_load(&thread->idle.wakes_at) <= deadline)
      continue;

    /* A thread that has begun to search since will find the work. */
    if (is_parked(uvs__idle_wake(thread)) ||
        atomic_load(&threads->idle.pollers_woken) != woken)
      return true;
  }
  return likely;
}

/* The lowest index first, so that added threads stay idle and retire. */
bool uvs__idle_wake_any(uvs__threads_t* threads, uint64_t deadline) {
  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    uvs__thread_t* thread = threads->all[i];

    if (is_parked(uvs__parker_sleep(&thread->parker)) &&
        is_parked(uvs__idle_wake(thread)))
      return true;
  }
  return wake_polling_threads(threads, deadline);
}

void uvs__idle_search(uvs__thread_t* thread) {
  if (!thread->idle.searching)
    atomic_fetch_add(&thread->threads->idle.searching, 1);
  thread->idle.searching = true;
}

bool uvs__idle_stop_searching(uvs__thread_t* thread) {
  assert(thread->idle.searching);
  thread->idle.searching = false;
  return atomic_fetch_sub(&thread->threads->idle.searching, 1) <= 1;
}

uint64_t uvs__idle_begin_park(uvs__thread_t* thread,
                              const uvs__timer_queue_t* timers) {
  uvs__idle_set_t* idle = &thread->threads->idle;
  uint64_t watched;
  uint64_t next;

  atomic_fetch_add(&idle->sleeping, 1);
  uvs__parker_arm(&thread->parker,
                  uvs__private_loop_lent(thread->slot.loop)
                      ? UVS__PARKED_IN_LOOP
                      : UVS__PARKED_WITHOUT_LOOP);
  if (thread->idle.searching)
    atomic_fetch_sub(&idle->searching, 1);

  next = uvs__timer_queue_next(timers);
  watched = atomic_load(&idle->watched_until);
  while (next < watched) {
    if (atomic_compare_exchange_weak(&idle->watched_until, &watched, next))
      return next;
  }
  return UVS__NEVER;
}

void uvs__idle_end_park(uvs__thread_t* thread, uint64_t watched_until) {
  uvs__idle_set_t* idle = &thread->threads->idle;

  if (uvs__parker_disarm(&thread->parker))
    count_as_woken(idle, UVS__PARKED_IN_LOOP);
  thread->idle.searching = true;

  /* It fails if another thread has taken on an earlier time. */
  if (watched_until != UVS__NEVER)
    atomic_compare_exchange_strong(
        &idle->watched_until, &watched_until, UVS__NEVER);
}

uint64_t uvs__idle_begin_polling(uvs__thread_t* thread,
                                 const uvs__timer_queue_t* timers) {
  uint64_t next = uvs__timer_queue_next(timers);

  assert(!thread->idle.searching);
  atomic_store(&thread->idle.wakes_at, next);
  atomic_fetch_add(&thread->threads->idle.sleeping, 1);
  uvs__parker_arm(&thread->parker, UVS__POLLING);
  return uvs__earlier(next, uvs__timer_queue_next(timers));
}

void uvs__idle_forget(uvs__thread_t* thread) {
  if (uvs__parker_disarm(&thread->parker))
    count_as_woken(&thread->threads->idle, UVS__POLLING);
}

void uvs__idle_end_polling(uvs__thread_t* thread) {
  uvs__idle_forget(thread);
  uvs__idle_search(thread);
  atomic_fetch_add(&thread->threads->idle.pollers_woken, 1);
}
