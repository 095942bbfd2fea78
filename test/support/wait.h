/* Waiting for other threads. Every wait fails the test after DEADLINE_MS. */
#ifndef TEST_SUPPORT_WAIT_H
#define TEST_SUPPORT_WAIT_H

#include <stdatomic.h>
#include <stdint.h>
#include <uv.h>

#include "support/test.h"

#define DEADLINE_MS 30000
#define NS_PER_MS UINT64_C(1000000)

/* Any thread. Runs no loop. */
#define WAIT_UNTIL(condition) REPEAT_UNTIL(condition, wait_pause(since_))

#define REPEAT_UNTIL(condition, step)                             \
  do {                                                            \
    const uint64_t since_ = uv_hrtime();                          \
    while (!(condition)) {                                        \
      if (ms_since(since_) > DEADLINE_MS)                         \
        test_fail(__FILE__, __LINE__, "waiting for " #condition); \
      (step);                                                     \
    }                                                             \
  } while (0)

/* Closed when zeroed; opens once. */
typedef struct {
  atomic_int open;
} latch_t;

void latch_open(latch_t* latch);
void latch_wait(latch_t* latch);

/* `start` is a reading of uv_hrtime(). */
uint64_t ms_since(uint64_t start);
void wait_pause(uint64_t start);

/* A plain thread: one that runs no loop. */
uv_thread_t thread_start(uv_thread_cb entry, void* arg);
void thread_join(uv_thread_t thread);
void run_on_plain_thread(uv_thread_cb entry, void* arg);

#endif
