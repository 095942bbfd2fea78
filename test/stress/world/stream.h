/* A stream that moves from loop to loop, and reads one byte on each. */
#ifndef TEST_STRESS_STREAM_H
#define TEST_STRESS_STREAM_H

#include "stress/world/rng.h"

/* On the main thread. */
void stream_start(rng_t* rng);
/* Whether one is still on its way. */
bool stream_busy(void);

#endif
