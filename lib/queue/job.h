/* A job is the library's side of a task. Its state says who owns it:
 *
 *   state       owner            next
 *   IDLE        the user         SUBMITTING
 *   SUBMITTING  the submitter    IDLE if refused, else any of the next four
 *   POSTED      a queue          IDLE, as its callback is entered
 *   QUEUED      a queue          RUNNING or DROPPING
 *   TIMER       a timer queue    MOVING or DROPPING
 *   WAITER      the capacity     DROPPING
 *   MOVING      who set it       TIMER, QUEUED or ENDED
 *   RUNNING     who set it       QUEUED (a yield), TIMER (a repeat) or ENDED
 *   DROPPING    who set it       ENDED
 *   ENDED       the reply queue  IDLE, as `done` is entered
 *
 * `done` runs exactly once because only an owner ends a job, and the only way
 * out of QUEUED, TIMER and WAITER is a compare-and-swap that one thread wins.
 * Cancel, expiry, eviction and abort all swap in DROPPING, and then remove the
 * job from wherever it waits, so that none of them depends on a private thread.
 * A consumer that loses the swap only unlinks the job.
 *
 * A job that has an owner cannot be taken from it. uvs_cancel() adds
 * CANCEL_REQUESTED to MOVING or RUNNING instead, and the owner's next move ends
 * the job.
 *
 * The other fields belong to the owner, so this is the one struct that many
 * files write. Giving a job up is a release, and taking it an acquire. */
#ifndef UVS_QUEUE_JOB_H
#define UVS_QUEUE_JOB_H

#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/list.h"
#include "base/wheel.h"
#include "uvsched/task.h"

typedef struct uvs__engine_s uvs__engine_t;
typedef struct uvs__job_s uvs__job_t;
typedef struct uvs__runner_s uvs__runner_t;

enum {
  UVS__IDLE,
  UVS__SUBMITTING,
  UVS__POSTED,
  UVS__QUEUED,
  UVS__TIMER,
  UVS__WAITER,
  UVS__MOVING,
  UVS__RUNNING,
  UVS__DROPPING,
  UVS__ENDED,
  UVS__INTERNAL, /* for ever: the library's own work, with no task around it */
  UVS__CANCEL_REQUESTED = 0x80
};

/* Which queue has it. A queue's number is set and unset under its lock. */
enum {
  UVS__PLACE_NONE,     /* it has been popped */
  UVS__PLACE_ARRIVING, /* in an inbox, or on its way to a queue */
  UVS__PLACE_MAILBOX,  /* the queue of a worker or a loop */
  UVS__PLACE_SERIAL,
  UVS__PLACE_PRIORITY, /* the pool's queue for priorities other than normal */
  UVS__PLACE_LOCAL     /* plus an index: the pool's queue of that thread */
};

enum {
  UVS__JOB_PERMIT = 1 << 0,    /* it counts against the capacity */
  UVS__JOB_EXPIRES = 1 << 1,   /* `alarm` is set for its expiry */
  UVS__JOB_EVICTABLE = 1 << 2, /* `age` is in the eviction list */
  UVS__JOB_UNDELAYED = 1 << 3, /* a timer with a delay of zero */
  UVS__JOB_YIELDED = 1 << 4,   /* queued by the thread that just ran it */
  UVS__JOB_WAITER = 1 << 5,    /* from uvs_when_room(): it has no work */
  UVS__JOB_REPEATS = 1 << 6,   /* `period_ms` is set */
  UVS__JOB_DEFERRED = 1 << 7,  /* see submit/submit.h, like the next two */
  UVS__JOB_ENDS_AT_SHUTDOWN = 1 << 8,
  UVS__JOB_UNBOUNDED = 1 << 9,
  UVS__JOB_WEAK_WORK_REF = 1 << 10, /* see job/refs.h, like the next two */
  UVS__JOB_WEAK_REPLY_REF = 1 << 11,
  UVS__JOB_FOREIGN_REPLY = 1 << 12,
  UVS__JOB_RESUMES = 1 << 13,     /* with UVS_TIMINGS: its last run yielded */
  UVS__JOB_SPILLED = 1 << 14,     /* `spill` is set; see eviction.c */
  UVS__JOB_LENT = 1 << 15,        /* from uvs_call(): `call` is set */
  UVS__JOB_RESERVED = 1 << 16,    /* see `reserve` in engine/executor.h */
  UVS__JOB_FIXED_DELAY = 1 << 17, /* how it repeats, like the next */
  UVS__JOB_SKIPS_MISSED = 1 << 18,
  UVS__JOB_FLOW_REPLY = 1 << 19,   /* a foreign reply with a flow reference */
  UVS__JOB_REPLY_ON_POOL = 1 << 20 /* see uvs__submit_replying_on_pool() */
};

typedef void (*uvs__internal_cb)(uvs__job_t* job, uvs__runner_t* runner);

struct uvs__job_s {
  _Atomic(uint8_t) state;
  uint8_t level;
  _Atomic(uint16_t) place;
  uint32_t flags;
  uvs__link_t link;
  union {
    uvs_post_cb post;
    uvs_call_cb call;
    uvs_work_cb work;
    uvs__internal_cb internal;
    int status; /* once ENDED */
  };
  uvs_executor_t* executor;
  uvs_executor_t* reply; /* NULL for a post */
  union {
    uvs_done_cb done;
    struct uvs__spill_s* spill;
  };
  union {
    uvs__alarm_t alarm;
    /* Of a request, which is no timer and never expires, and so needs only the
     * alarm's deadline. */
    uv_work_cb request_work;
  };
  union {
    struct {
      union {
        uint64_t period_ms;
        uvs__engine_t* origin; /* once ENDED, as its executor may be gone */
      };
      uint64_t context;
    };
    uvs__link_t age;
  };
};

_Static_assert(sizeof(uvs__job_t) <= sizeof(((uvs_task_t*) 0)->private_),
               "a job fits in a task");

static inline uvs__job_t* uvs__job_of(uvs_task_t* task) {
  return (uvs__job_t*) (void*) task->private_;
}

static inline uvs_task_t* uvs__task_of(uvs__job_t* job) {
  return UVS__CONTAINER_OF(job, uvs_task_t, private_);
}

static inline uvs__job_t* uvs__job_at(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs__job_t, link);
}

static inline uvs__job_t* uvs__job_at_alarm(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs__job_t, alarm.link);
}

static inline uvs__job_t* uvs__job_pop(uvs__list_t* list) {
  return uvs__list_empty(list) ? NULL : uvs__job_at(uvs__list_pop(list));
}

static inline void uvs__job_unflag(uvs__job_t* job, unsigned flags) {
  job->flags &= ~flags;
}

static inline uint8_t uvs__job_state(const uvs__job_t* job) {
  /* Acquire pairs with uvs__job_set() and uvs__job_swap(). */
  return atomic_load_explicit(&job->state, memory_order_acquire);
}

/* Whether the job is some thread's, as it must be for that thread to move it.
 */
static inline bool uvs__job_has_owner(const uvs__job_t* job) {
  int state = uvs__job_state(job) & ~UVS__CANCEL_REQUESTED;

  return state == UVS__SUBMITTING || state == UVS__MOVING ||
         state == UVS__RUNNING || state == UVS__DROPPING;
}

/* For the owner. It overwrites CANCEL_REQUESTED. */
static inline void uvs__job_set(uvs__job_t* job, uint8_t state) {
  /* Release pairs with uvs__job_state() and uvs__job_swap(). */
  atomic_store_explicit(&job->state, state, memory_order_release);
}

static inline bool uvs__job_swap(uvs__job_t* job, uint8_t from, uint8_t to) {
  /* Pairs with itself and with the two above. */
  return atomic_compare_exchange_strong_explicit(
      &job->state, &from, to, memory_order_acq_rel, memory_order_acquire);
}

/* For the owner: gives the job up, unless a cancel has been requested. */
static inline bool uvs__job_move(uvs__job_t* job, uint8_t to) {
  uint8_t state = uvs__job_state(job);

  assert(uvs__job_has_owner(job));
  if (state != UVS__SUBMITTING)
    return uvs__job_swap(job, (uint8_t) (state & ~UVS__CANCEL_REQUESTED), to);

  /* No cancel can be requested in that state. */
  uvs__job_set(job, to);
  return true;
}

static inline unsigned uvs__job_place(const uvs__job_t* job) {
  /* Acquire pairs with uvs__job_set_place(). */
  return atomic_load_explicit(&job->place, memory_order_acquire);
}

static inline void uvs__job_set_place(uvs__job_t* job, unsigned place) {
  /* Release pairs with uvs__job_place(): NONE hands the job to its dropper. */
  atomic_store_explicit(&job->place, (uint16_t) place, memory_order_release);
}

/* Sets as much of a new task as a submission without a delay reads. */
static inline void uvs__task_init_for_submit(uvs_task_t* task,
                                             void* data,
                                             const char* label) {
  task->data = data;
  task->label = label;
  task->reply_to = NULL;
  task->priority = UVS_PRIORITY_NORMAL;
  task->expire_ms = 0;
  atomic_init(&uvs__job_of(task)->state, UVS__IDLE);
}

/* Makes a job that its executor runs by calling `cb`, ahead of all tasks. It
 * takes no reference, so its maker must know that the executor stays open. */
static inline void uvs__job_init_internal(uvs__job_t* job,
                                          uvs_executor_t* executor,
                                          uvs__internal_cb cb) {
  job->level = UVS_PRIORITY_CRITICAL - UVS_PRIORITY_LOW;
  job->flags = UVS__JOB_WEAK_WORK_REF;
  job->internal = cb;
  job->executor = executor;
  uvs__job_set(job, UVS__INTERNAL);
}

#endif
