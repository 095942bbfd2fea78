/* What must hold of every task, whatever the interleaving. */
#ifndef TEST_STRESS_ORACLE_H
#define TEST_STRESS_ORACLE_H

#include "stress/world/world.h"

/* Before a task is handed over; then one of the next two. */
void oracle_attempt(void);
/* `counted`: it is no room waiter. */
void oracle_accepted(const target_t* target, bool counted);
void oracle_refused(const target_t* target,
                    const target_t* reply,
                    bool counted,
                    int err);
/* After the last callback of an accepted task. */
void oracle_finished(void);

/* Counts a task's end. `ran`: its own work ended it, whatever the status. */
void oracle_ended(const target_t* target, bool ran, int status);

/* Around a callback that must be running on `target`, and alone there unless
 * that is a pool. `inheritable`: it is a post or a `done`. */
void oracle_enter(target_t* target, bool inheritable);
void oracle_leave(target_t* target);

#endif
