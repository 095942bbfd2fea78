/* A one-shot timer that a shutdown always cancels. It is a series of one run,
 * as UVS_FINISH_DELAYED would wait for that of uvs_schedule(). */
#ifndef UVS_FLOW_ONCE_H
#define UVS_FLOW_ONCE_H

#include "uvsched/task.h"

/* What `work` returns, and so what `done` gets if the timer has fired. */
#define UVS__FIRED 1

static inline int uvs__once_no_work(uvs_task_t* task) {
  (void) task;
  return UVS__FIRED;
}

/* `work` (may be NULL) and `done` both run on task->reply_to. */
static inline int uvs__once(uvs_task_t* task,
                            uvs_work_cb work,
                            uvs_done_cb done,
                            uint64_t delay_ms) {
  return uvs_repeat(task->reply_to,
                    task,
                    work != NULL ? work : uvs__once_no_work,
                    done,
                    delay_ms,
                    UVS_FOREVER,
                    UVS_FIXED_DELAY);
}

#endif
