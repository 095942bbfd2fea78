#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/wait.h"

#include <poll.h>
#include <sched.h>
#include <time.h>

#include "os/cpu.h"
#include "os/thread.h"

enum { SPIN_STEPS = 64, YIELD_STEPS = SPIN_STEPS + 16, NAP_NS = 20000 };

void uvs__wait_readable(int fd, uint64_t timeout_ns) {
  struct pollfd watch = {.fd = fd, .events = POLLIN};
  struct timespec timeout = {.tv_sec = (time_t) (timeout_ns / 1000000000),
                             .tv_nsec = (long) (timeout_ns % 1000000000)};

  ppoll(&watch, 1, timeout_ns == UINT64_MAX ? NULL : &timeout, NULL);
}

static void nap(void) {
  const struct timespec length = {.tv_nsec = NAP_NS};
  bool cancellable = uvs__thread_allow_cancel(false);

  nanosleep(&length, NULL);
  uvs__thread_allow_cancel(cancellable);
}

void uvs__back_off(unsigned* steps) {
  if (*steps >= YIELD_STEPS) {
    nap();
    return;
  }

  if ((*steps)++ < SPIN_STEPS)
    uvs__cpu_relax();
  else
    sched_yield();
}
