/* Stands in for libuv's mutex and condition variable. */

#include <uv.h>

#include "platform/platform.h"

void latch_open(latch_t* latch) {
  atomic_store(&latch->open, true);
  model_wake(latch);
}

bool latch_is_open(latch_t* latch) {
  return atomic_load(&latch->open);
}

void latch_wait(latch_t* latch) {
  while (!latch_is_open(latch))
    model_sleep(latch, UINT64_MAX);
}

static _Atomic(int)* word(void* object) {
  return object;
}

int uv_mutex_init(uv_mutex_t* mutex) {
  atomic_init(word(mutex), 0);
  return 0;
}

void uv_mutex_destroy(uv_mutex_t* mutex) {
  MODEL_ASSERT(atomic_load_explicit(word(mutex), memory_order_relaxed) == 0);
}

void uv_mutex_lock(uv_mutex_t* mutex) {
  while (atomic_exchange_explicit(word(mutex), 1, memory_order_acquire) != 0)
    model_sleep(mutex, UINT64_MAX);
}

void uv_mutex_unlock(uv_mutex_t* mutex) {
  atomic_store_explicit(word(mutex), 0, memory_order_release);
  model_wake(mutex);
}

int uv_cond_init(uv_cond_t* cond) {
  atomic_init(word(cond), 0);
  return 0;
}

void uv_cond_destroy(uv_cond_t* cond) {
  (void) cond;
}

/* Orders nothing: it lets others run first, and finds a freed `cond`. */
static void touch(uv_cond_t* cond) {
  atomic_fetch_add_explicit(word(cond), 1, memory_order_relaxed);
}

void uv_cond_broadcast(uv_cond_t* cond) {
  touch(cond);
  model_wake(cond);
}

void uv_cond_signal(uv_cond_t* cond) {
  touch(cond);
  model_wake_one(cond);
}

static void wait_until(uv_cond_t* cond, uv_mutex_t* mutex, uint64_t deadline) {
  uv_mutex_unlock(mutex);
  model_sleep(cond, deadline);
  uv_mutex_lock(mutex);
}

void uv_cond_wait(uv_cond_t* cond, uv_mutex_t* mutex) {
  wait_until(cond, mutex, UINT64_MAX);
}

int uv_cond_timedwait(uv_cond_t* cond, uv_mutex_t* mutex, uint64_t timeout) {
  uint64_t deadline = model_now() + timeout;

  wait_until(cond, mutex, deadline);
  return model_now() < deadline ? 0 : UV_ETIMEDOUT;
}
