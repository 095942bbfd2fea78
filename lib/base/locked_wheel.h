/* A timing wheel that any thread may use, and that says without its lock when
 * it next needs attention. */
#ifndef UVS_BASE_LOCKED_WHEEL_H
#define UVS_BASE_LOCKED_WHEEL_H

#include "base/spinlock.h"
#include "base/time.h"
#include "base/wheel.h"

typedef struct {
  /* Sequentially consistent: a thread that lowers it goes on to look for a
   * sleeper to wake, and a thread that is about to sleep goes on to read it. */
  _Atomic(uint64_t) next;
  uvs__spinlock_t lock;
  uvs__list_t undelayed; /* alarms that wait for no tick */
  uvs__wheel_t wheel;
} uvs__locked_wheel_t;

static inline void uvs__locked_wheel_init(uvs__locked_wheel_t* wheel,
                                          uint64_t now) {
  atomic_init(&wheel->next, UVS__NEVER);
  uvs__wheel_init(&wheel->wheel, now);
}

static inline uint64_t uvs__locked_wheel_next(
    const uvs__locked_wheel_t* wheel) {
  return atomic_load(&wheel->next);
}

static inline void uvs__locked_wheel_lock(uvs__locked_wheel_t* wheel) {
  uvs__lock(&wheel->lock, UVS__LOCK_WHEEL);
}

/* The rest need the lock. */

static inline void uvs__locked_wheel_add(uvs__locked_wheel_t* wheel,
                                         uvs__alarm_t* alarm,
                                         bool undelayed) {
  if (undelayed)
    uvs__list_append(&wheel->undelayed, &alarm->link);
  else
    uvs__wheel_add(&wheel->wheel, alarm);
}

static inline void uvs__locked_wheel_remove(uvs__locked_wheel_t* wheel,
                                            uvs__alarm_t* alarm,
                                            bool undelayed) {
  if (undelayed)
    uvs__list_remove(&wheel->undelayed, &alarm->link);
  else
    uvs__wheel_remove(&wheel->wheel, alarm);
}

/* The link of the next alarm that is due, or NULL. */
static inline uvs__link_t* uvs__locked_wheel_pop(uvs__locked_wheel_t* wheel,
                                                 uint64_t now) {
  uvs__alarm_t* alarm = uvs__wheel_pop(&wheel->wheel, now);

  return alarm != NULL ? &alarm->link : uvs__list_pop(&wheel->undelayed);
}

/* True if the wheel needs attention sooner than before. */
static inline bool uvs__locked_wheel_unlock(uvs__locked_wheel_t* wheel) {
  uint64_t before = uvs__locked_wheel_next(wheel);
  uint64_t next =
      uvs__list_empty(&wheel->undelayed) ? uvs__wheel_next(&wheel->wheel) : 0;

  if (next != before)
    atomic_store(&wheel->next, next);
  uvs__unlock(&wheel->lock);
  return next < before;
}

#endif
