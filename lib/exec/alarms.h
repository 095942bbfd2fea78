/* A timing wheel that any thread may use, and that says without a lock when it
 * next needs attention. */
#ifndef UVS_EXEC_ALARMS_H
#define UVS_EXEC_ALARMS_H

#include "base/lock.h"
#include "base/time.h"
#include "exec/job.h"

typedef struct {
  /* Sequentially consistent: who lowers it goes on to ring a bell, and who arms
   * that bell goes on to read it. */
  _Atomic(uint64_t) next;
  uvs__lock_t lock;
  uvs__lock_t firing; /* keeps due timers in order on their way to a queue */
  uint64_t count;
  uvs__list_t ripe; /* timers with no delay, which wait for no tick */
  uvs__wheel_t wheel;
} uvs__alarms_t;

static inline void uvs__alarms_init(uvs__alarms_t* alarms) {
  atomic_init(&alarms->next, UVS__NEVER);
  uvs__wheel_init(&alarms->wheel, uv_hrtime());
}

static inline uint64_t uvs__alarms_next(const uvs__alarms_t* alarms) {
  return atomic_load(&alarms->next);
}

/* Unlocks after a change. True if attention is needed sooner than before. */
static inline bool uvs__alarms_unlock(uvs__alarms_t* alarms) {
  uint64_t before = uvs__alarms_next(alarms);
  uint64_t next =
      uvs__list_empty(&alarms->ripe) ? uvs__wheel_next(&alarms->wheel) : 0;

  if (next != before)
    atomic_store(&alarms->next, next);
  uvs__unlock(&alarms->lock);
  return next < before;
}

static inline uvs__job_t* uvs__job_alarmed(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs__job_t, alarm.link);
}

#endif
