/* A stream that moves from loop to loop, and reads one byte on each. */
#ifndef TEST_STRESS_COURIER_H
#define TEST_STRESS_COURIER_H

#include "stress/world/dice.h"

/* On the main thread. */
void courier_start(dice_t* dice);
/* Whether one is still on its way. */
bool courier_busy(void);

#endif
