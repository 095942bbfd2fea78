/* Ending a private thread from the user's code, in either way. */
#ifndef TEST_SUPPORT_DEATHS_H
#define TEST_SUPPORT_DEATHS_H

#include "support/fixture.h"

enum { BY_EXIT, BY_CANCEL };

#define WAYS_TO_DIE (1 + HAS_CANCEL)

/* How the rest of these end the thread; BY_EXIT at first. */
void choose_death(int way);
_Noreturn void die(void);

/* As probe_work() and probe_done(), and then they die. */
int deadly_work(uvs_task_t* task);
void deadly_post(uvs_task_t* task);
void deadly_done(uvs_task_t* task, int status);

/* Kills a thread of `executor` in a task, and waits for the task's `done`. */
void kill_thread_of(uvs_executor_t* executor);
/* A task on `executor` must succeed. */
void require_serving(uvs_executor_t* executor);
/* Waits until the counters account for every accepted task. */
void require_drained(void);

#endif
