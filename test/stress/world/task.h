/* Tasks of every kind, which do random things and check what is done to them.
 */
#ifndef TEST_STRESS_TASK_H
#define TEST_STRESS_TASK_H

#include "stress/world/rng.h"

/* Any thread. */
void task_start(rng_t* rng);
/* Any thread. Cancels or reschedules one that was started a while ago. */
void task_cancel_or_reschedule(rng_t* rng);
/* At the end of a cycle. */
void task_release_all(void);

#endif
