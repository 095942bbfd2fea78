#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/wait.h"

#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <time.h>

#include "os/cpu.h"
#include "os/thread.h"

enum { SPIN_STEPS = 64, YIELD_STEPS = SPIN_STEPS + 16, NAP_NS = 20000 };
enum { LONGEST_EXACT_NS = 100000000 };

/* ppoll() is exact, but does not count the time in which the process is stopped
 * or frozen. poll() does, and a long sleep can spare its rounding. */
void uvs__wait_readable(int fd, uint64_t timeout_ns) {
  struct pollfd watch = {.fd = fd, .events = POLLIN};

  if (timeout_ns == UINT64_MAX) {
    poll(&watch, 1, -1);
  } else if (timeout_ns <= LONGEST_EXACT_NS) {
    const struct timespec timeout = {.tv_nsec = (long) timeout_ns};

    ppoll(&watch, 1, &timeout, NULL);
  } else {
    uint64_t ms = (timeout_ns - 1) / 1000000 + 1;

    poll(&watch, 1, ms < INT_MAX ? (int) ms : INT_MAX);
  }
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
