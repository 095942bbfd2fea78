/* Where a thread runs jobs: what it is running, and for how long it has been at
 * it. The scene lives here rather than on the stack, so that a job can be
 * accounted for after its thread has died or been abandoned. */
#ifndef UVS_EXEC_STAGE_H
#define UVS_EXEC_STAGE_H

#include "base/levels.h"
#include "base/time.h"
#include "exec/job.h"
#include "os/thread.h"

/* How long a thread runs jobs before its loop gets a turn. */
#define UVS__TURN_NS (250 * UVS__US)

#define UVS__BEAT_ABANDONED (UINT64_MAX - 1)

typedef struct uvs__serial_s uvs__serial_t;

typedef enum {
  UVS__ACT_NONE,
  UVS__ACT_POST,
  UVS__ACT_WORK,
  UVS__ACT_DONE
} uvs__act_t;

struct uvs__stage_s {
  /* For other threads. The beat is odd in user code, and counts up. */
  _Atomic(uint64_t) beat;
  _Atomic(const char*) label;
  _Atomic(uint64_t) since; /* the run began no earlier */

  bool (*has_work)(uvs__stage_t* stage); /* whether any job waits for it */
  bool private_thread;
  bool may_be_abandoned;
  uvs__timings_t* timings; /* or NULL */

  /* The scene. After a post or a `done` has begun, its job may be gone. */
  uint8_t act;
  uint16_t flags;
  uvs_executor_t* executor;
  uvs__job_t* job;
  uvs__crew_t* origin;
  uvs__serial_t* serial; /* whose turn this is */

  uvs__ageing_t ageing;
  uint64_t now; /* as of the last look at the clock */
  uint64_t turn_end;
  uint32_t pace; /* jobs between two looks: many while they are short */
  uint32_t until_look;
};

/* Runs a job that was popped from a queue. */
void uvs__stage_run(uvs__stage_t* stage, uvs__job_t* job);
/* Accounts for the scene of a thread that will not finish it. A job whose work
 * was running ends with UV_ESRCH. */
void uvs__stage_unwind(uvs__stage_t* stage);

void uvs__stage_begin_turn(uvs__stage_t* stage);
bool uvs__stage_look_at_clock(uvs__stage_t* stage);

/* Call it after each job. */
static inline bool uvs__stage_turn_over(uvs__stage_t* stage) {
  return --stage->until_look == 0 && uvs__stage_look_at_clock(stage);
}

static inline uint64_t uvs__stage_beat(const uvs__stage_t* stage) {
  /* Acquire pairs with uvs__stage_enter(): the label is no older. */
  return atomic_load_explicit(&stage->beat, memory_order_acquire);
}

static inline const char* uvs__stage_label(const uvs__stage_t* stage) {
  /* Relaxed: the beat orders it. */
  return atomic_load_explicit(&stage->label, memory_order_relaxed);
}

static inline void uvs__stage_publish_time(uvs__stage_t* stage, uint64_t now) {
  /* Relaxed, here and below: the next beat publishes it. */
  atomic_store_explicit(&stage->since, now, memory_order_relaxed);
}

static inline uint64_t uvs__stage_published_time(const uvs__stage_t* stage) {
  return atomic_load_explicit(&stage->since, memory_order_relaxed);
}

/* Around user code. */
static inline void uvs__stage_enter(uvs__stage_t* stage, const char* label) {
  /* Relaxed: the beat publishes it. */
  atomic_store_explicit(&stage->label, label, memory_order_relaxed);
  /* Release pairs with uvs__stage_beat() and uvs__stage_abandon(). */
  atomic_store_explicit(
      &stage->beat, uvs__stage_beat(stage) + 1, memory_order_release);
}

/* False if the thread was abandoned meanwhile: the stage is no longer its own.
 */
static inline bool uvs__stage_try_leave(uvs__stage_t* stage) {
  uint64_t beat = uvs__stage_beat(stage);

  if (stage->may_be_abandoned)
    return beat != UVS__BEAT_ABANDONED &&
           atomic_compare_exchange_strong(&stage->beat, &beat, beat + 1);

  /* Release pairs with uvs__stage_beat(). */
  atomic_store_explicit(&stage->beat, beat + 1, memory_order_release);
  return true;
}

static inline void uvs__stage_leave(uvs__stage_t* stage) {
  if (!uvs__stage_try_leave(stage))
    uvs__thread_exit();
}

/* From another thread: takes the stage over, if its thread is in user code. */
static inline bool uvs__stage_abandon(uvs__stage_t* stage) {
  uint64_t beat = uvs__stage_beat(stage);

  return beat % 2 == 1 && atomic_compare_exchange_strong(
                              &stage->beat, &beat, UVS__BEAT_ABANDONED);
}

#endif
