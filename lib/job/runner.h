/* Runs jobs for one thread, and keeps track of the user's code that it is in.
 * That record is here rather than on the stack, so that a job can be accounted
 * for after its thread has died or been abandoned. */
#ifndef UVS_JOB_RUNNER_H
#define UVS_JOB_RUNNER_H

#include "job/timings.h"

/* How long a thread runs jobs before its loop gets a pass. */
#define UVS__TIME_SLICE_NS (250 * UVS__US)

/* A sequence number that no thread reaches. */
#define UVS__SEQUENCE_ABANDONED (UINT64_MAX - 1)

typedef enum {
  UVS__CALL_NONE,
  UVS__CALL_POST,
  UVS__CALL_WORK,
  UVS__CALL_DONE
} uvs__call_kind_t;

/* After a post or a `done` has begun, its job may be gone. */
typedef struct {
  uint8_t kind;
  uint32_t flags;
  uvs_executor_t* executor;
  uvs__job_t* job;
  uvs__engine_t* origin;
  uint64_t own_context; /* the thread's, which it gets back afterwards */
} uvs__call_t;

struct uvs__runner_s {
  /* For other threads to read. The sequence number counts up, and is odd while
   * the thread is in the user's code. */
  _Atomic(uint64_t) sequence;
  _Atomic(const char*) label;
  _Atomic(uintptr_t) function; /* the user's, or 0 */
  _Atomic(uint64_t) context;
  _Atomic(uint64_t) since; /* that code began no earlier */

  bool (*has_work)(void* arg); /* whether any job waits for this thread */
  void* arg;
  bool private_thread;
  bool may_be_abandoned;
  /* Its job was queued before the last one ended, and comes right after it. */
  bool back_to_back;
  uvs__timings_t* timings; /* or NULL */

  uvs__call_t call;
  uvs__job_t* internal; /* the internal job around that call, or NULL */

  uint64_t now; /* real time, as of the last clock read */
  uint64_t slice_end;
  uint32_t stride; /* jobs between two clock reads: many while they are short */
  uint32_t until_clock_read;
};

/* For zeroed memory. `config` is NULL for a thread of the user's. */
void uvs__runner_init(uvs__runner_t* runner,
                      const uvs__config_t* config,
                      uvs__timings_t* timings,
                      bool (*has_work)(void* arg),
                      void* arg);

/* Runs a job that was popped from a queue. */
void uvs__runner_run(uvs__runner_t* runner, uvs__job_t* job);

/* The same for one that has ENDED. */
void uvs__runner_run_done(uvs__runner_t* runner, uvs__job_t* job);

/* Calls a RUNNING job's work, and no more. */
static inline int uvs__job_call_work(uvs__job_t* job) {
  const uvs_task_t* outer = uvs__self_set_task(uvs__task_of(job));
  int status = job->work(uvs__task_of(job));

  uvs__self_set_task(outer);
  return status;
}

/* Calls the close callback of a private executor. */
void uvs__runner_call_close_cb(uvs__runner_t* runner, uvs_executor_t* executor);

/* Accounts for the call of a thread that will not finish it. A job whose work
 * was running ends with UV_ESRCH. Returns the internal job that was under way,
 * for its owner to finish, or NULL. */
uvs__job_t* uvs__runner_unwind(uvs__runner_t* runner);

static inline void uvs__runner_set_back_to_back(uvs__runner_t* runner,
                                                bool is) {
  runner->back_to_back = is;
}

void uvs__runner_begin_slice(uvs__runner_t* runner);
bool uvs__runner_read_clock(uvs__runner_t* runner);

/* Call it after each job. */
static inline bool uvs__runner_slice_over(uvs__runner_t* runner) {
  return --runner->until_clock_read == 0 && uvs__runner_read_clock(runner);
}

static inline uint64_t uvs__runner_sequence(const uvs__runner_t* runner) {
  /* Acquire pairs with uvs__runner_enter(): the label is no older. */
  return atomic_load_explicit(&runner->sequence, memory_order_acquire);
}

static inline bool uvs__runner_in_user_code(const uvs__runner_t* runner) {
  return uvs__runner_sequence(runner) % 2 == 1;
}

static inline const char* uvs__runner_label(const uvs__runner_t* runner) {
  /* Relaxed: the sequence number orders it. */
  return atomic_load_explicit(&runner->label, memory_order_relaxed);
}

/* Relaxed, here and below: it is for reports, and carries no data. */
static inline uint64_t uvs__runner_context(const uvs__runner_t* runner) {
  return atomic_load_explicit(&runner->context, memory_order_relaxed);
}

static inline void uvs__runner_set_context(uvs__runner_t* runner,
                                           uint64_t context) {
  atomic_store_explicit(&runner->context, context, memory_order_relaxed);
}

static inline uintptr_t uvs__runner_function(const uvs__runner_t* runner) {
  return atomic_load_explicit(&runner->function, memory_order_relaxed);
}

static inline void uvs__runner_set_function(uvs__runner_t* runner,
                                            uintptr_t function) {
  atomic_store_explicit(&runner->function, function, memory_order_relaxed);
}

/* For a callback of the library's that goes on to call the user's `function`:
 * has reports name that one. Returns the one from before, to put back
 * if the callback may have been called from within another. */
static inline uintptr_t uvs__function_swap(uintptr_t function) {
  uintptr_t outer;

  if (uvs__self.calling == NULL)
    return 0;

  outer = uvs__runner_function(uvs__self.calling);
  uvs__runner_set_function(uvs__self.calling, function);
  return outer;
}

static inline void uvs__runner_set_since(uvs__runner_t* runner, uint64_t now) {
  /* Relaxed, here and below: the next sequence number publishes it. */
  atomic_store_explicit(&runner->since, now, memory_order_relaxed);
}

static inline uint64_t uvs__runner_since(const uvs__runner_t* runner) {
  return atomic_load_explicit(&runner->since, memory_order_relaxed);
}

/* Around the user's code. */
static inline void uvs__runner_enter(uvs__runner_t* runner,
                                     const char* label,
                                     uintptr_t function) {
  assert(!uvs__runner_in_user_code(runner) && uvs__holds_no_lock());
  uvs__runner_set_function(runner, function);
  /* Relaxed: the sequence number publishes it. */
  atomic_store_explicit(&runner->label, label, memory_order_relaxed);
  /* Release pairs with uvs__runner_sequence() and uvs__runner_abandon(). */
  atomic_store_explicit(&runner->sequence,
                        uvs__runner_sequence(runner) + 1,
                        memory_order_release);
}

/* For a runner that cannot be abandoned. */
static inline void uvs__runner_step(uvs__runner_t* runner, unsigned by) {
  /* Release pairs with uvs__runner_sequence(). */
  atomic_store_explicit(&runner->sequence,
                        uvs__runner_sequence(runner) + by,
                        memory_order_release);
}

/* From the user's code, by 1 to leave it or by 2 to go on to more of it. False
 * if the thread was abandoned meanwhile: the runner is no longer its own. */
static inline bool uvs__runner_advance(uvs__runner_t* runner, unsigned by) {
  uint64_t sequence = uvs__runner_sequence(runner);

  if (runner->may_be_abandoned)
    return sequence != UVS__SEQUENCE_ABANDONED &&
           atomic_compare_exchange_strong(
               &runner->sequence, &sequence, sequence + by);

  uvs__runner_step(runner, by);
  return true;
}

static inline void uvs__runner_leave(uvs__runner_t* runner) {
  if (!uvs__runner_advance(runner, 1))
    uvs__thread_exit();
}

/* From another thread: takes the runner over, if its thread is in the user's
 * code and still at `sequence`. */
static inline bool uvs__runner_abandon(uvs__runner_t* runner,
                                       uint64_t sequence) {
  return sequence % 2 == 1 &&
         atomic_compare_exchange_strong(
             &runner->sequence, &sequence, UVS__SEQUENCE_ABANDONED);
}

/* Whether the calling thread was abandoned, and so must call no more of the
 * user's code: the user has been told that the scheduler is closed. */
static inline bool uvs__thread_abandoned(void) {
  return uvs__self.runner != NULL &&
         uvs__runner_sequence(uvs__self.runner) == UVS__SEQUENCE_ABANDONED;
}

/* Sets the calling thread's context, and returns the one from before. */
uint64_t uvs__context_swap(uint64_t context);

#endif
