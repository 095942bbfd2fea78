/* Futures of every kind, made from one another, settled and cancelled. */
#ifndef TEST_STRESS_FUTURE_H
#define TEST_STRESS_FUTURE_H

#include "stress/world/rng.h"

/* Any thread. Makes, settles or cancels one. */
void future_act(rng_t* rng);
void future_end_promises(void);
/* Once every executor has closed: drops the promises that are left, after which
 * every future must have settled and every value must have been freed. */
void future_finish(void);

#endif
