/* The bound on tasks that wait to start, and those who wait for room.
 *
 * The free slots are `limit - taken`, plus the `freed` count of every queue. A
 * producer raises `taken`; a job that leaves a queue raises its `freed`, under
 * a lock that is held anyway. So the two sides share no cache line. The queues'
 * counts are never negative, so a slot seen in `limit` is really there; and
 * before anybody is told that there is none, they are collected into `limit`.
 * That makes the bound exact.
 *
 * `taken` is also the gate that shutdown closes, and a count of references:
 * a producer needs the crew's memory until its call returns, and instead of
 * retaining it, is credited with a reference when the gate closes. */
#ifndef UVS_EXEC_ROOM_H
#define UVS_EXEC_ROOM_H

#include "exec/job.h"
#include "os/cpu.h"

/* Keeps the crew's references above zero until then. */
#define UVS__ROOM_CREDIT (INT64_C(1) << 62)

typedef struct {
  _Alignas(UVS__CACHE_LINE) _Atomic(uint64_t) taken;
  _Atomic(int64_t) limit;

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

/* Takes a slot, and counts a task as enqueued. The caller gets a reference to
 * the crew. UV_EAGAIN: full. UV_ESHUTDOWN: closed to the calling thread. */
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

/* Once. The caller must hold a reference of its own. */
void uvs__room_close(uvs__crew_t* crew);
/* After that: releases blocked producers, and cancels the waiters. */
void uvs__room_dismiss(uvs__crew_t* crew);

uint64_t uvs__room_taken(const uvs__room_t* room);
uint64_t uvs__room_depth(uvs__crew_t* crew);

#endif
