/* Requests of uvs_queue_work(), from every thread that has a loop. */
#ifndef TEST_STRESS_REQUEST_H
#define TEST_STRESS_REQUEST_H

#include "stress/world/rng.h"

/* Any thread. Queues one, and may cancel one of the same loop. */
void request_act(rng_t* rng);
/* At the end of a cycle. */
void request_release_all(void);

#endif
