/* Queue services, which are fed, paused, stopped and started again. */
#ifndef TEST_STRESS_SERVICE_H
#define TEST_STRESS_SERVICE_H

#include "stress/world/rng.h"

/* On the main thread, before the producers start. */
void service_start_all(rng_t* rng);
/* Any thread. Pushes an item, or pauses, resumes, stops or restarts one. */
void service_act(rng_t* rng);
/* Once every executor has closed: checks their counters and destroys them. */
void service_finish_all(void);

#endif
