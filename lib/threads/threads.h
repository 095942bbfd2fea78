/* A scheduler's private threads. It has `max_threads` slots for them, which
 * last as long as it does, while threads come and go. Joins add spare slots. */
#ifndef UVS_THREADS_THREADS_H
#define UVS_THREADS_THREADS_H

#include "job/runner.h"
#include "loop/private_loop.h"
#include "queue/mailbox.h"
#include "threads/parker.h"
#include "threads/subject.h"
#include "threads/usage.h"

typedef struct uvs__threads_s uvs__threads_t;

typedef enum {
  UVS__SLOT_VACANT,  /* no thread, until one is needed */
  UVS__SLOT_LIVE,    /* a thread serves it, or is starting to */
  UVS__SLOT_LEAVING, /* its thread is retiring */
  UVS__SLOT_DEGRADED /* no thread, ever again */
} uvs__slot_state_t;

/* The parts that table.c writes, under the table's mutex. */

typedef struct {
  _Atomic(uvs__slot_state_t) state;
  uv_thread_t handle;
  uv_thread_t predecessor; /* which the thread joins first */
  bool joinable;
  bool has_predecessor;
  bool starting;
  bool restarted;
  uvs__private_loop_t* loop; /* or NULL; its thread needs no mutex for it */
} uvs__slot_t;

typedef struct {
  /* Read for each job. Sequentially consistent: their writers go on to look at
   * queues that their readers have just changed. */
  _Atomic(int32_t) live;
  _Atomic(bool) can_grow; /* the pool could start a thread, or has none */
  _Atomic(uint64_t) growth_resumes_at; /* UVS__NEVER unless it is paused */
  _Atomic(int32_t) joining; /* threads that wait in uvs_future_join() */

  _Alignas(UVS__CACHE_LINE) uvs__monitor_t monitor;
  int32_t slots;
  int32_t starting;
  int32_t leaving;
  int32_t peak;
  int start_error;
  bool created; /* uvs_sched_create() has succeeded */
  uvs__throttle_t failure_reports;
  bool reaping; /* a thread is in uvs__threads_try_join() */
} uvs__thread_table_t;

/* The parts that idle.c writes. */

typedef struct {
  bool searching;
  _Atomic(uint64_t) wakes_at; /* while it polls: for the pool's timers */
} uvs__idle_state_t;

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(int32_t) searching;
  _Alignas(UVS__CACHE_LINE) _Atomic(int32_t) sleeping;
  _Atomic(uint64_t) watched_until; /* when the timers' watcher will wake */
  _Atomic(uint32_t) pollers_woken;
} uvs__idle_set_t;

typedef struct {
  uvs__threads_t* threads;
  int index;
  uvs__slot_t slot;
  uvs__participant_t participant;

  _Alignas(UVS__CACHE_LINE) uvs__parker_t parker;
  uvs__mailbox_t mailbox;                             /* for its worker */
  _Alignas(UVS__CACHE_LINE) uvs__queue_t local_queue; /* its part of the pool */

  uvs__counter_set_t counters;
  _Alignas(UVS__CACHE_LINE) uvs__runner_t runner;
  uvs__idle_state_t idle;
  uvs__usage_t usage;
  uvs__subject_t subject;
} uvs__thread_t;

struct uvs__threads_s {
  uvs__engine_t* engine;
  uvs__thread_t** all;
  uv_thread_cb main; /* it gets the uvs__thread_t */
  uvs__thread_table_t table;
  uvs__idle_set_t idle;
};

static inline uvs__slot_state_t uvs__slot_state(const uvs__thread_t* thread) {
  /* Sequentially consistent: a thread that pushes a job or takes a reference
   * reads this next, and one that changes it reads those next. */
  return atomic_load(&thread->slot.state);
}

static inline bool uvs__thread_is_spare(const uvs__thread_t* thread) {
  return thread->index >= thread->threads->engine->config.options.max_threads;
}

/* The calling thread's record, or NULL if it is not a private one. */
static inline uvs__thread_t* uvs__thread_self(void) {
  return uvs__self.runner != NULL
             ? UVS__CONTAINER_OF(uvs__self.runner, uvs__thread_t, runner)
             : NULL;
}

#endif
