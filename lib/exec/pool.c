#include "exec/pool.h"

#include "exec/crew.h"
#include "exec/drop.h"
#include "exec/idle.h"

#define NORMAL UVS__LEVEL_BIT(UVS__LEVEL_NORMAL)

void uvs__pool_put(uvs__crew_t* crew, uvs__job_t* job) {
  uvs__worker_t* worker = uvs__crew_worker(crew);
  uvs__pool_t* pool = &crew->pool;

  if (job->level != UVS__LEVEL_NORMAL) {
    uvs__lock(&pool->ranked.lock);
    uvs__queue_append(&pool->ranked, job);
    uvs__unlock(&pool->ranked.lock);
  } else if (worker == NULL) {
    uvs__inbox_push(&pool->inbox, &job->link, &uvs__self.trail);
  } else {
    /* Behind what came from outside, which it could otherwise starve. */
    uvs__lock(&worker->lane.lock);
    uvs__queue_gather(&worker->lane, &pool->inbox);
    uvs__queue_append(&worker->lane, job);
    uvs__unlock(&worker->lane.lock);
  }
}

static bool lanes_have_work(uvs__crew_t* crew) {
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    if (uvs__queue_levels(&crew->workers[i].lane) != 0)
      return true;
  }
  return false;
}

bool uvs__pool_has_work(uvs__crew_t* crew) {
  return !uvs__inbox_empty(&crew->pool.inbox) ||
         uvs__queue_levels(&crew->pool.ranked) != 0 || lanes_have_work(crew);
}

unsigned uvs__pool_levels(uvs__worker_t* worker, unsigned rival) {
  uvs__crew_t* crew = worker->executor.crew;
  unsigned levels =
      uvs__queue_levels(&crew->pool.ranked) | uvs__queue_levels(&worker->lane);

  if (levels & NORMAL)
    return levels;
  if (!uvs__inbox_empty(&crew->pool.inbox) ||
      ((levels | rival) < NORMAL && lanes_have_work(crew)))
    return levels | NORMAL;
  return levels;
}

/* An abort's sweep may have missed the loot on its way between the lanes. */
static void check_loot(uvs__worker_t* worker) {
  uvs__list_t claimed = {NULL};

  if (!uvs__crew_aborted(worker->executor.crew))
    return;

  uvs__queue_claim(&worker->lane, NULL, &claimed);
  uvs__drop_claimed(&claimed, UV_ECANCELED);
}

/* Few jobs while they are slow, so that they start nearly in order. */
bool uvs__pool_steal(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  int span = uvs__crew_span(crew);

  for (int i = 0; i < span; i++) {
    uvs__queue_t* lane;

    worker->victim = worker->victim + 1 < span ? worker->victim + 1 : 0;
    lane = &crew->workers[worker->victim].lane;
    if (lane != &worker->lane && uvs__queue_levels(lane) != 0 &&
        uvs__queue_steal(lane, &worker->lane, 2 * worker->stage.pace - 1)) {
      check_loot(worker);
      return true;
    }
  }
  return false;
}

uvs__job_t* uvs__pool_pop_lane(uvs__worker_t* worker) {
  uvs__queue_t* lane = &worker->lane;
  uvs__job_t* job;

  uvs__lock(&lane->lock);
  if (lane->length == 0)
    worker->spin.batch =
        uvs__queue_gather(lane, &worker->executor.crew->pool.inbox);
  job = uvs__queue_pop(lane, UVS__LEVEL_NORMAL);
  uvs__unlock(&lane->lock);
  return job;
}

uvs__job_t* uvs__pool_pop(uvs__worker_t* worker, unsigned level) {
  uvs__queue_t* ranked = &worker->executor.crew->pool.ranked;
  uvs__job_t* job;

  if (level == UVS__LEVEL_NORMAL) {
    job = uvs__pool_pop_lane(worker);
    return job == NULL && uvs__pool_steal(worker) ? uvs__pool_pop_lane(worker)
                                                  : job;
  }

  uvs__lock(&ranked->lock);
  job = uvs__queue_pop(ranked, level);
  uvs__unlock(&ranked->lock);
  return job;
}

void uvs__pool_pop_all(uvs__crew_t* crew, uvs__list_t* jobs) {
  uvs__pool_t* pool = &crew->pool;

  uvs__lock(&pool->ranked.lock);
  uvs__queue_pop_all(&pool->ranked, jobs);
  uvs__unlock(&pool->ranked.lock);

  for (int i = 0; i < uvs__crew_span(crew); i++) {
    uvs__queue_t* lane = &crew->workers[i].lane;

    uvs__lock(&lane->lock);
    uvs__queue_gather(lane, &pool->inbox);
    uvs__queue_pop_all(lane, jobs);
    uvs__unlock(&lane->lock);
  }
}

static void pool_push(uvs_executor_t* executor, uvs__job_t* job) {
  bool quiet = (job->flags & UVS__JOB_YIELDED) != 0;

  uvs__pool_put(executor->crew, job);
  if (!quiet)
    uvs__pool_notify(executor->crew);
}

/* Other threads gather into the first lane, as good as any to steal from. */
static bool pool_remove(uvs_executor_t* executor, uvs__job_t* job) {
  uvs__crew_t* crew = executor->crew;
  unsigned place = uvs__job_place(job);

  if (place == UVS__PLACE_ARRIVING)
    return uvs__queue_remove(&crew->workers[0].lane, &crew->pool.inbox, job);
  if (place == UVS__PLACE_RANKED)
    return uvs__queue_remove(&crew->pool.ranked, NULL, job);
  return place >= UVS__PLACE_LANE &&
         uvs__queue_remove(
             &crew->workers[place - UVS__PLACE_LANE].lane, NULL, job);
}

static void pool_claim(uvs_executor_t* executor, uvs__list_t* claimed) {
  uvs__crew_t* crew = executor->crew;

  for (int i = 0; i < uvs__crew_span(crew); i++)
    uvs__queue_claim(&crew->workers[i].lane, &crew->pool.inbox, claimed);
  uvs__queue_claim(&crew->pool.ranked, NULL, claimed);
}

static void pool_wake(uvs_executor_t* executor) {
  uvs__pool_review(executor->crew);
}

void uvs__pool_init(uvs__crew_t* crew) {
  static const uvs__executor_ops_t ops = {.push = pool_push,
                                          .remove = pool_remove,
                                          .claim = pool_claim,
                                          .wake = pool_wake};
  uvs__pool_t* pool = &crew->pool;

  pool->executor.ops = &ops;
  pool->executor.crew = crew;
  pool->executor.kind = UVS__POOL;
  pool->executor.id = uvs__executor_new_id();
  pool->ranked.place = UVS__PLACE_RANKED;
  atomic_init(&pool->watched_until, UVS__NEVER);
  uvs__alarms_init(&pool->timers);
}
