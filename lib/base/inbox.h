/* A lock-free stack of links: any thread pushes one, any thread takes all.
 * Taking all makes one atomic serve a whole batch, and rules out ABA.
 *
 * Every access that decides whether to sleep or to wake is sequentially
 * consistent: a pusher goes on to look for a sleeper, a sleeper announces
 * itself and then looks here, and one of them must see the other. */
#ifndef UVS_BASE_INBOX_H
#define UVS_BASE_INBOX_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/list.h"

typedef struct {
  _Atomic(uvs__link_t*) newest;
} uvs__inbox_t;

enum { UVS__PREFETCH_DISTANCE = 8 };

/* One thread's latest pushes, as long as they went to one chain. Each link is a
 * miss in another core's cache for whoever walks it, so a pushed link's `prev`
 * points that far down the chain, to be prefetched. It is only a hint. */
typedef struct {
  const uvs__inbox_t* inbox;
  size_t pushes;
  uvs__link_t* links[UVS__PREFETCH_DISTANCE];
} uvs__prefetch_hints_t;

static inline bool uvs__inbox_empty(const uvs__inbox_t* inbox) {
  return atomic_load(&inbox->newest) == NULL;
}

/* Publishes what the link is part of, to the exchange in uvs__inbox_take(). */
static inline void uvs__inbox_push(uvs__inbox_t* inbox,
                                   uvs__link_t* link,
                                   uvs__prefetch_hints_t* hints) {
  /* Relaxed: a guess, which the exchange checks. */
  uvs__link_t* newest =
      atomic_load_explicit(&inbox->newest, memory_order_relaxed);

  size_t pushes = newest != NULL && hints->inbox == inbox ? hints->pushes : 0;
  uvs__link_t** hint = &hints->links[pushes % UVS__PREFETCH_DISTANCE];

  link->prev = pushes >= UVS__PREFETCH_DISTANCE ? *hint : link;
  *hint = link;
  hints->pushes = pushes + 1;
  hints->inbox = inbox;

  do
    link->next = newest;
  while (!atomic_compare_exchange_weak(&inbox->newest, &newest, link));
}

/* The same for links that are chained through `next`, and have their hints. */
static inline void uvs__inbox_push_chain(uvs__inbox_t* inbox,
                                         uvs__link_t* oldest,
                                         uvs__link_t* newest) {
  /* Relaxed: a guess, which the exchange checks. */
  uvs__link_t* top = atomic_load_explicit(&inbox->newest, memory_order_relaxed);

  do
    oldest->next = top;
  while (!atomic_compare_exchange_weak(&inbox->newest, &top, newest));
}

/* A NULL-terminated chain through `next`, newest first. */
static inline uvs__link_t* uvs__inbox_take(uvs__inbox_t* inbox) {
  return uvs__inbox_empty(inbox) ? NULL : atomic_exchange(&inbox->newest, NULL);
}

#endif
