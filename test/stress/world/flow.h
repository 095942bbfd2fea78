/* Flows: a function that forks a parallel loop or a delay, and joins it or
 * forwards to it, behind a shield and an all_ok. */
#ifndef TEST_STRESS_FLOW_H
#define TEST_STRESS_FLOW_H

#include "stress/world/rng.h"

void flow_act(rng_t* rng);
/* Once everything has closed: checks them all. */
void flow_finish(void);

#endif
