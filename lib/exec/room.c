#include "exec/room.h"

#include "exec/drop.h"
#include "exec/finish.h"

#define UNBOUNDED (INT64_C(1) << 62)

int uvs__room_init(uvs__room_t* room, int32_t capacity) {
  int err = uv_mutex_init(&room->mutex);

  if (err != 0)
    return err;

  err = uv_cond_init(&room->changed);
  if (err != 0)
    uv_mutex_destroy(&room->mutex);

  room->capacity = capacity == UVS_OFF ? UNBOUNDED : capacity;
  atomic_init(&room->limit, room->capacity);
  return err;
}

void uvs__room_destroy(uvs__room_t* room) {
  uv_cond_destroy(&room->changed);
  uv_mutex_destroy(&room->mutex);
}

/* `taken` and `limit` are sequentially consistent; on the producer's path that
 * costs nothing beyond the exchange that it needs anyway. */
uint64_t uvs__room_taken(const uvs__room_t* room) {
  return atomic_load(&room->taken) & ~UVS__GATE_CLOSED;
}

static int64_t collect_from(uvs__queue_t* queue) {
  int64_t freed;

  uvs__lock(&queue->lock);
  freed = queue->freed;
  queue->freed = 0;
  uvs__unlock(&queue->lock);
  return freed;
}

/* With the mutex held, so that nobody takes slots in transit for missing. */
static void collect(uvs__crew_t* crew) {
  int64_t freed = collect_from(&crew->pool.ranked);

  for (int i = 0; i < uvs__crew_span(crew); i++) {
    freed += collect_from(&crew->workers[i].lane);
    freed += collect_from(&crew->workers[i].mailbox.queue);
  }
  atomic_fetch_add(&crew->room.limit, freed);
}

static int64_t depth(uvs__crew_t* crew) {
  uvs__room_t* room = &crew->room;
  int64_t taken;

  /* Read first, so that a racing producer cannot make it look past the bound.
   */
  taken = (int64_t) uvs__room_taken(room);
  collect(crew);
  taken += room->capacity - atomic_load(&room->limit);
  return taken > 0 ? taken : 0;
}

uint64_t uvs__room_depth(uvs__crew_t* crew) {
  int64_t result;

  uv_mutex_lock(&crew->room.mutex);
  result = depth(crew);
  uv_mutex_unlock(&crew->room.mutex);
  return (uint64_t) result;
}

static int try_take(uvs__crew_t* crew) {
  bool insider = uvs__crew_worker(crew) != NULL && uvs__crew_accepts(crew);

  return uvs__room_try_take(&crew->room, insider);
}

int uvs__room_take(uvs__crew_t* crew) {
  int err = try_take(crew);

  if (err != UV_EAGAIN)
    return err;

  uv_mutex_lock(&crew->room.mutex);
  collect(crew);
  err = try_take(crew);
  uv_mutex_unlock(&crew->room.mutex);
  return err;
}

int uvs__room_wait(uvs__crew_t* crew) {
  uvs__room_t* room = &crew->room;
  int err;

  uv_mutex_lock(&room->mutex);
  for (;;) {
    atomic_store(&room->wanted, true);
    collect(crew);
    err = try_take(crew);
    if (err != UV_EAGAIN)
      break;
    uv_cond_wait(&room->changed, &room->mutex);
  }
  uv_mutex_unlock(&room->mutex);
  return err;
}

void uvs__room_force(uvs__crew_t* crew) {
  uvs__worker_t* worker = uvs__crew_worker(crew);

  if (worker == NULL) {
    atomic_fetch_sub(&crew->room.limit, 1);
    return;
  }

  uvs__lock(&worker->lane.lock);
  uvs__room_force_locked(&crew->room, &worker->lane);
  uvs__unlock(&worker->lane.lock);
}

/* The mutex covers the claim too: from then on a consumer may unlink the victim
 * and free its slot, which nobody must collect. */
int uvs__room_evict(uvs__crew_t* crew, unsigned level, uvs__job_t** victim) {
  int err;

  uv_mutex_lock(&crew->room.mutex);
  err = uvs__victims_claim(&crew->victims, level, victim);
  if (err == 0) {
    uvs__drop_fetch(*victim);
    uvs__room_force(crew);
  }
  uv_mutex_unlock(&crew->room.mutex);
  return err;
}

void uvs__room_give(uvs__crew_t* crew, int64_t slots) {
  uvs__worker_t* worker = uvs__crew_worker(crew);
  uvs__queue_t* queue = worker != NULL ? &worker->lane : &crew->pool.ranked;

  uvs__lock(&queue->lock);
  queue->freed += slots;
  uvs__unlock(&queue->lock);
}

/* A waiter that somebody else has claimed is only unlinked. */
static void claim_waiters(uvs__room_t* room, uvs__list_t* claimed) {
  uvs__job_t* job;

  while ((job = uvs__job_pop(&room->waiters)) != NULL) {
    if (uvs__job_swap(job, UVS__WAITER, UVS__DROPPING))
      uvs__list_append(claimed, &job->link);
  }
}

void uvs__room_review(uvs__crew_t* crew) {
  uvs__room_t* room = &crew->room;
  uvs__list_t served = {NULL};

  uv_mutex_lock(&room->mutex);
  if (!uvs__list_empty(&room->waiters) && depth(crew) <= room->capacity / 2)
    claim_waiters(room, &served);
  /* A producer who still finds no room asks again. */
  atomic_store(&room->wanted, !uvs__list_empty(&room->waiters));
  uv_mutex_unlock(&room->mutex);

  uv_cond_broadcast(&room->changed);
  uvs__drop_claimed(&served, 0);
}

int uvs__room_add_waiter(uvs__job_t* job) {
  uvs__crew_t* crew = job->executor->crew;
  uvs__room_t* room = &crew->room;
  bool closed;

  uv_mutex_lock(&room->mutex);
  closed = (atomic_load(&room->taken) & UVS__GATE_CLOSED) != 0;
  if (!closed) {
    uvs__list_append(&room->waiters, &job->link);
    uvs__job_set(job, UVS__WAITER);
    atomic_store(&room->wanted, true);
  }
  uv_mutex_unlock(&room->mutex);

  if (closed)
    return UV_ESHUTDOWN;
  uvs__room_review(crew);
  return 0;
}

void uvs__room_remove_waiter(uvs__job_t* job) {
  uvs__room_t* room = &job->executor->crew->room;

  uv_mutex_lock(&room->mutex);
  if (uvs__linked(&job->link))
    uvs__list_remove(&room->waiters, &job->link);
  uv_mutex_unlock(&room->mutex);
}

void uvs__room_close(uvs__room_t* room) {
  atomic_fetch_or(&room->taken, UVS__GATE_CLOSED);
}

void uvs__room_dismiss(uvs__crew_t* crew) {
  uvs__list_t claimed = {NULL};

  uv_mutex_lock(&crew->room.mutex);
  claim_waiters(&crew->room, &claimed);
  uv_mutex_unlock(&crew->room.mutex);

  uv_cond_broadcast(&crew->room.changed);
  uvs__drop_claimed(&claimed, UV_ECANCELED);
}
