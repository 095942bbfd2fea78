#include "os/wait.h"

#include <sched.h>
#include <time.h>

#include "os/compiler.h"
#include "os/thread.h"

enum { SPIN_STEPS = 64, YIELD_STEPS = SPIN_STEPS + 16, SLEEP_NS = 20000 };

static void sleep_briefly(void) {
  const struct timespec length = {.tv_nsec = SLEEP_NS};
  bool cancellable = uvs__thread_allow_cancel(false);

  nanosleep(&length, NULL);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__back_off(unsigned* steps) {
  if (*steps >= YIELD_STEPS) {
    sleep_briefly();
    return;
  }

  if ((*steps)++ < SPIN_STEPS)
    uvs__cpu_relax();
  else
    sched_yield();
}
