/* The bound on tasks that wait to start, and those who wait for room.
 *
 * The free slots are `limit - taken`, plus the `freed` count of every queue. A
 * producer raises `taken`; a job that leaves a queue raises its `freed`, under
 * a lock that is held anyway. So the two sides share no cache line. The queues'
 * counts are never negative, so a slot seen in `limit` is really there; and
 * before anybody is told that there is none, they are collected into `limit`.
 * That makes the bound exact.
 *
 * `taken` is also the gate that shutdown closes. A producer that has passed it
 * still needs the crew's memory after its job may have ended, so it signs out
 * in `left`, and the scheduler closes only once the two are equal. */
#ifndef UVS_EXEC_ROOM_H
#define UVS_EXEC_ROOM_H

#include "base/tally.h"
#include "exec/queue.h"
#include "exec/self.h"
#include "os/cpu.h"

#define UVS__GATE_CLOSED (UINT64_C(1) << 63)

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(uint64_t) taken;
  _Atomic(int64_t) limit;
  uvs__tally_t left;

  /* Somebody waits. Set before collecting, and read after freeing: the queue's
   * lock orders the two. */
  _Alignas(UVS__CACHE_LINE) _Atomic(bool) wanted;

  _Alignas(UVS__CACHE_LINE) uv_mutex_t mutex; /* taken before a queue's lock */
  uv_cond_t changed;
  int64_t capacity;
  uvs__list_t waiters;
} uvs__room_t;

int uvs__room_init(uvs__room_t* room, int32_t capacity);
void uvs__room_destroy(uvs__room_t* room);

/* Takes a slot, and counts a task as enqueued. uvs__room_sign_out() must
 * follow. UV_EAGAIN: full. UV_ESHUTDOWN: closed to the calling thread. */
int uvs__room_take(uvs__crew_t* crew);
/* The same, waiting while it is full. */
int uvs__room_wait(uvs__crew_t* crew);
/* Takes a slot, even one past the bound. */
void uvs__room_force(uvs__crew_t* crew);
/* uvs__victims_claim(), which also fetches the victim and takes its slot, with
 * no moment in which that is free. */
int uvs__room_evict(uvs__crew_t* crew, unsigned level, uvs__job_t** victim);
/* Frees slots on behalf of a queue that the room does not collect from. */
void uvs__room_give(uvs__crew_t* crew, int64_t slots);
/* Tells those who wait that slots were freed. Call it with no lock held. */
void uvs__room_review(uvs__crew_t* crew);

/* UV_ESHUTDOWN leaves the job with the caller. */
int uvs__room_add_waiter(uvs__job_t* job);
/* For who claimed the job from WAITER. */
void uvs__room_remove_waiter(uvs__job_t* job);

void uvs__room_close(uvs__room_t* room);
/* After that: releases blocked producers, and cancels the waiters. */
void uvs__room_dismiss(uvs__crew_t* crew);

uint64_t uvs__room_taken(const uvs__room_t* room);
uint64_t uvs__room_depth(uvs__crew_t* crew);

/* uvs__room_take() without collecting, so UV_EAGAIN is not final. The gate does
 * not stop an `insider`. */
static inline int uvs__room_try_take(uvs__room_t* room, bool insider) {
  uint64_t taken = atomic_load(&room->taken);

  do {
    if ((taken & UVS__GATE_CLOSED) && !insider)
      return UV_ESHUTDOWN;
    if ((int64_t) (taken & ~UVS__GATE_CLOSED) >= atomic_load(&room->limit))
      return UV_EAGAIN;
  } while (!atomic_compare_exchange_weak(&room->taken, &taken, taken + 1));
  return 0;
}

/* uvs__room_force() for a thread that has locked its lane. A slot that it has
 * freed itself spares it the producers' cache line. */
static inline void uvs__room_force_locked(uvs__room_t* room,
                                          uvs__queue_t* lane) {
  if (lane->freed > 0)
    lane->freed--;
  else
    atomic_fetch_sub(&room->limit, 1);
}

static inline void uvs__room_sign_out(uvs__room_t* room) {
  uvs__tally_raise(&room->left, &uvs__self);
}

/* Final once the crew has terminated. */
static inline bool uvs__room_all_signed_out(const uvs__room_t* room) {
  return uvs__tally_read(&room->left) == uvs__room_taken(room);
}

#endif
