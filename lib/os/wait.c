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

bool uvs__wait_signalled(uv_cond_t* cond,
                         uv_mutex_t* mutex,
                         uint64_t deadline) {
  /* An hour: uv_cond_timedwait() overflows on the longest timeouts. */
  const uint64_t longest = UINT64_C(3600000000000);
  uint64_t now = uv_hrtime();

  if (now >= deadline)
    return false;

  uv_cond_timedwait(
      cond, mutex, deadline - now < longest ? deadline - now : longest);
  return true;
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
