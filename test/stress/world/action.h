/* Picks what a producer or a callback does next. */
#ifndef TEST_STRESS_ACTION_H
#define TEST_STRESS_ACTION_H

#include "stress/world/rng.h"

/* Any thread. Uses up one attempt of the budget, if any is left. */
void action_start(rng_t* rng);
/* What a callback does besides being checked. */
void act_in_callback(rng_t* rng);

#endif
