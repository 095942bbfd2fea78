#include "support/wait.h"

#include <sched.h>
#include <time.h>

void latch_open(latch_t* latch) {
  latch->open = 1;
}

void latch_wait(latch_t* latch) {
  WAIT_UNTIL(latch->open);
}

uint64_t ms_since(uint64_t start) {
  return (uv_hrtime() - start) / NS_PER_MS;
}

/* Short waits stay quick, and long ones leave the CPU to others. */
void wait_pause(uint64_t start) {
  const struct timespec nap = {.tv_nsec = 200000};

  if (uv_hrtime() - start < 50000)
    sched_yield();
  else
    nanosleep(&nap, NULL);
}

uv_thread_t thread_start(uv_thread_cb entry, void* arg) {
  uv_thread_t thread;

  REQUIRE_OK(uv_thread_create(&thread, entry, arg));
  return thread;
}

void thread_join(uv_thread_t thread) {
  REQUIRE_OK(uv_thread_join(&thread));
}

void run_on_plain_thread(uv_thread_cb entry, void* arg) {
  thread_join(thread_start(entry, arg));
}
