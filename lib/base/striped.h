/* A counter that any thread can raise, most of them with a plain store: the
 * first thread to use a stripe keeps it, and latecomers share one more. */
#ifndef UVS_BASE_STRIPED_H
#define UVS_BASE_STRIPED_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "os/compiler.h"

enum { UVS__STRIPE_BITS = 5, UVS__STRIPES = 1 << UVS__STRIPE_BITS };

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(const void*) owner;
  _Atomic(uint64_t) count;
} uvs__stripe_t;

typedef struct {
  uvs__stripe_t stripes[UVS__STRIPES];
  _Atomic(uint64_t) shared;
} uvs__striped_t;

/* `thread` is an address that no other living thread passes. The addition is
 * the last access, and a release that pairs with uvs__striped_read(). */
static inline void uvs__striped_add(uvs__striped_t* counter,
                                    const void* thread,
                                    uint64_t amount) {
  uint64_t hash = (uintptr_t) thread * UINT64_C(0x9E3779B97F4A7C15);
  uvs__stripe_t* stripe = &counter->stripes[hash >> (64 - UVS__STRIPE_BITS)];
  /* Relaxed, like the count: the owner alone writes after taking it. */
  const void* owner =
      atomic_load_explicit(&stripe->owner, memory_order_relaxed);

  if (owner == thread || (owner == NULL && atomic_compare_exchange_strong(
                                               &stripe->owner, &owner, thread)))
    atomic_store_explicit(
        &stripe->count,
        atomic_load_explicit(&stripe->count, memory_order_relaxed) + amount,
        memory_order_release);
  else
    atomic_fetch_add_explicit(&counter->shared, amount, memory_order_release);
}

static inline uint64_t uvs__striped_read(const uvs__striped_t* counter) {
  uint64_t total = atomic_load_explicit(&counter->shared, memory_order_acquire);

  for (int i = 0; i < UVS__STRIPES; i++)
    total +=
        atomic_load_explicit(&counter->stripes[i].count, memory_order_acquire);
  return total;
}

#endif
