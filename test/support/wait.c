#include "support/wait.h"

#include "support/system.h"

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
  const uint64_t waited = uv_hrtime() - start;

  if (waited < 50000)
    thread_yield();
  else
    thread_sleep_ns(HAS_POSIX || waited < NS_PER_MS ? 200000 : NS_PER_MS);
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
