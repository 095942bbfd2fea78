/* A reference count that frees its owner. */
#ifndef UVS_BASE_REFS_H
#define UVS_BASE_REFS_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct uvs__refs_s {
  _Atomic(int64_t) count;
  void (*destroy)(struct uvs__refs_s* refs);
} uvs__refs_t;

/* Leaves the caller one reference. */
static inline void uvs__refs_init(uvs__refs_t* refs,
                                  void (*destroy)(uvs__refs_t* refs)) {
  atomic_init(&refs->count, 1);
  refs->destroy = destroy;
}

static inline void uvs__retain(uvs__refs_t* refs) {
  /* Relaxed: the caller has some other reason to know that it is alive. */
  atomic_fetch_add_explicit(&refs->count, 1, memory_order_relaxed);
}

static inline void uvs__release(uvs__refs_t* refs) {
  /* Pairs with itself: every holder's use comes before the destruction. */
  if (atomic_fetch_sub_explicit(&refs->count, 1, memory_order_acq_rel) == 1)
    refs->destroy(refs);
}

#endif
