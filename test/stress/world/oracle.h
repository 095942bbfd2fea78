/* What must hold of every task, whatever the interleaving. */
#ifndef TEST_STRESS_ORACLE_H
#define TEST_STRESS_ORACLE_H

#include "stress/world/world.h"

typedef struct {
  int producer;
  uint64_t last_number; /* 0 unless it is a producer */
  int submitting;       /* calls under way that may run work inside them */
} caller_t;

/* The calling thread. */
extern _Thread_local caller_t caller;

/* Has the calling thread's work checked for order. */
void become_producer(int producer);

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

/* The part of oracle_enter() that also holds in a nested callback. */
void oracle_check_place(const target_t* target, bool inheritable);

/* `latest` has a number for each priority, which `number` must be above. */
void oracle_in_order(uint64_t* latest, int priority, uint64_t number);

/* Why work may end without having run to its end. */
void oracle_check_dropped(const target_t* target, int status, bool cancelled);

/* If true, the death is counted, and the callback must call die(). */
bool oracle_should_kill_thread(rng_t* rng, const target_t* target);

#endif
