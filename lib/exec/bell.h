/* Wakes a loop through its uv_async_t, and only if it sleeps.
 *
 * The owner arms the bell, looks for work once more, and sleeps. A producer
 * publishes work and then claims the bell. All four steps are sequentially
 * consistent, so either the owner sees the work or the producer sees the bell.
 *
 * The claim is also the fence that uv_async_send() lacks: it starts with a
 * relaxed read of its pending flag, which could otherwise see a stale 1 and
 * lose the wake-up. */
#ifndef UVS_EXEC_BELL_H
#define UVS_EXEC_BELL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

typedef struct {
  _Atomic(bool) armed;
  _Atomic(uint32_t) ringers;
  uv_async_t* async; /* may change while the bell is silenced */
} uvs__bell_t;

static inline void uvs__bell_arm(uvs__bell_t* bell) {
  atomic_store(&bell->armed, true);
}

/* False if somebody has claimed it. */
static inline bool uvs__bell_disarm(uvs__bell_t* bell) {
  return atomic_exchange(&bell->armed, false);
}

static inline bool uvs__bell_armed(const uvs__bell_t* bell) {
  return atomic_load(&bell->armed);
}

/* True for one caller per arming, who must then call uvs__bell_send(). */
bool uvs__bell_claim(uvs__bell_t* bell);
void uvs__bell_send(uvs__bell_t* bell);

static inline void uvs__bell_ring(uvs__bell_t* bell) {
  if (uvs__bell_armed(bell) && uvs__bell_claim(bell))
    uvs__bell_send(bell);
}

/* After this nobody touches the handle. uv_close() alone would not wait for a
 * thread that is about to call uv_async_send(). */
void uvs__bell_silence(uvs__bell_t* bell);

#endif
