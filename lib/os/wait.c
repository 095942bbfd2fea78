#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "os/wait.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/timerfd.h>
#include <time.h>

#include "os/cpu.h"
#include "os/thread.h"

enum { SPIN_STEPS = 64, YIELD_STEPS = SPIN_STEPS + 16, NAP_NS = 20000 };
enum { LONGEST_RELATIVE_NS = 100000000, NS_PER_SECOND = 1000000000 };

int uvs__wait_timer_open(int* timer) {
  *timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  return *timer != -1 ? 0 : uv_translate_sys_error(errno);
}

/* The timeout of ppoll(), which on arm64 also serves poll(), stands still while
 * the process is stopped or frozen. Only a short sleep can afford that. */
void uvs__wait_readable(int fd, int timer, uint64_t timeout_ns) {
  struct pollfd watches[] = {{.fd = fd, .events = POLLIN},
                             {.fd = timer, .events = POLLIN}};
  const struct itimerspec timeout = {
      .it_value = {.tv_sec = (time_t) (timeout_ns / NS_PER_SECOND),
                   .tv_nsec = (long) (timeout_ns % NS_PER_SECOND)}};

  if (timeout_ns == UINT64_MAX) {
    poll(watches, 1, -1);
  } else if (timeout_ns <= LONGEST_RELATIVE_NS) {
    ppoll(watches, 1, &timeout.it_value, NULL);
  } else {
    /* This also forgets an earlier expiry. */
    timerfd_settime(timer, 0, &timeout, NULL);
    poll(watches, 2, -1);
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
