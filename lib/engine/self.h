/* What the calling thread is to the library. On a thread of the user's, only
 * `calling`, `context`, `flow`, `task` and `cancel_flag` are ever set. */
#ifndef UVS_ENGINE_SELF_H
#define UVS_ENGINE_SELF_H

#include "engine/counters.h"
#include "engine/lifecycle.h"
#include "queue/queue.h"

typedef struct {
  /* Set while the thread serves its scheduler. A thread that is ending or has
   * died submits as any other thread does, and queues nothing for itself. */
  uvs__engine_t* engine;
  uvs_executor_t* worker;
  uvs__counter_set_t* counters;
  uvs__queue_t* local_queue;
  uvs__participant_t* participant;
  int index;

  uvs_executor_t* running; /* the executor whose callback this is, or NULL */
  uvs__runner_t* runner;   /* set for as long as a private thread exists */

  /* The runner that reports read: a loop executor's while that runs its jobs,
   * and otherwise `runner`. */
  uvs__runner_t* calling;
  uint64_t context;    /* see uvs_context() */
  uvs__engine_t* flow; /* see engine/flow.h; or NULL */

  /* On any thread: what uvs_current_cancelled() asks, each of them or NULL. */
  const uvs_task_t* task;
  const _Atomic(bool)* cancel_flag;
} uvs__self_t;

extern UVS__THREAD_LOCAL uvs__self_t uvs__self;

void uvs__self_begin_serving(uvs__self_t self);
void uvs__self_stop_serving(void);
/* For when the runner is no longer this thread's to look at. */
void uvs__self_forget_runner(void);

static inline void uvs__self_set_running(uvs_executor_t* executor) {
  uvs__self.running = executor;
}

/* The rest return the setting from before. */

static inline uvs__runner_t* uvs__self_set_calling(uvs__runner_t* runner) {
  uvs__runner_t* outer = uvs__self.calling;

  uvs__self.calling = runner;
  return outer;
}

static inline uvs__engine_t* uvs__self_set_flow(uvs__engine_t* engine) {
  uvs__engine_t* outer = uvs__self.flow;

  uvs__self.flow = engine;
  return outer;
}

static inline uint64_t uvs__self_set_context(uint64_t context) {
  uint64_t outer = uvs__self.context;

  uvs__self.context = context;
  return outer;
}

static inline const uvs_task_t* uvs__self_set_task(const uvs_task_t* task) {
  const uvs_task_t* outer = uvs__self.task;

  uvs__self.task = task;
  return outer;
}

static inline const _Atomic(bool)* uvs__self_set_cancel_flag(
    const _Atomic(bool)* flag) {
  const _Atomic(bool)* outer = uvs__self.cancel_flag;

  uvs__self.cancel_flag = flag;
  return outer;
}

#endif
