/* Tasks of every kind, which do random things and check what is done to them.
 */
#ifndef TEST_STRESS_ERRAND_H
#define TEST_STRESS_ERRAND_H

#include "stress/world/dice.h"

/* Has the calling thread's tasks checked for order. */
void errand_become_producer(int producer);

/* Any thread. Uses up one attempt of the budget, if any is left. */
void errand_start(dice_t* dice);
/* Any thread. Cancels or reschedules one that was started a while ago. */
void errand_meddle(dice_t* dice);
/* At the end of a cycle. */
void errand_forget_all(void);

#endif
