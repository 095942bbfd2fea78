/* What the stand-ins share with the scenarios. */
#ifndef TEST_MODEL_PLATFORM_H
#define TEST_MODEL_PLATFORM_H

#include <stdatomic.h>
#include <stdbool.h>

/* Zero is closed. Opening it happens before the end of each wait. */
typedef struct {
  _Atomic(bool) open;
} latch_t;

void latch_open(latch_t* latch);
bool latch_is_open(latch_t* latch);
void latch_wait(latch_t* latch);

/* A thread's first act. */
void thread_locals_clear(void);

#endif
