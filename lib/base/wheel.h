/* A hierarchical timing wheel with 1 ms ticks. It has no lock and no clock,
 * and never allocates. All times are in nanoseconds.
 *
 * Read a tick as a number in base 64. An alarm waits on the level of the
 * highest digit in which its tick differs from the wheel's, in the slot that
 * this digit names. That place holds until the wheel reaches the slot, so an
 * alarm need not remember it, and equal ticks always share a slot. */
#ifndef UVS_BASE_WHEEL_H
#define UVS_BASE_WHEEL_H

#include <stdint.h>

#include "base/list.h"

enum {
  UVS__WHEEL_TICK_NS = 1000000,
  UVS__WHEEL_SLOT_BITS = 6,
  UVS__WHEEL_SLOTS = 1 << UVS__WHEEL_SLOT_BITS,
  UVS__WHEEL_LEVELS = 8 /* UINT64_MAX nanoseconds are a 45-bit tick */
};

#define UVS__WHEEL_LAST_TICK (UINT64_MAX / UVS__WHEEL_TICK_NS)

typedef struct {
  uvs__link_t link;
  uint64_t deadline; /* must not change while the alarm is in a wheel */
} uvs__alarm_t;

typedef struct {
  uint64_t tick;       /* the latest one reached */
  uint64_t next_start; /* of the earliest slot in use, or UINT64_MAX */
  uvs__list_t due;     /* alarms at or before it */
  uint64_t occupied[UVS__WHEEL_LEVELS]; /* a bit for each slot in use */
  uvs__list_t slots[UVS__WHEEL_LEVELS][UVS__WHEEL_SLOTS];
} uvs__wheel_t;

void uvs__wheel_init(uvs__wheel_t* wheel, uint64_t now);

/* The deadline is rounded up to a tick. If the wheel has reached that tick, the
 * alarm goes behind those already due. UINT64_MAX is never reached. */
void uvs__wheel_add(uvs__wheel_t* wheel, uvs__alarm_t* alarm);

/* The alarm must be in this wheel, due or not. */
void uvs__wheel_remove(uvs__wheel_t* wheel, uvs__alarm_t* alarm);

/* Advances to `now`, never backwards, and removes the next due alarm, if any:
 * by tick, and equal ticks in the order added. */
uvs__alarm_t* uvs__wheel_pop(uvs__wheel_t* wheel, uint64_t now);

/* When to call uvs__wheel_pop() next: 0 if an alarm is due, UINT64_MAX if there
 * is none, else no later than the earliest alarm's tick. */
static inline uint64_t uvs__wheel_next(const uvs__wheel_t* wheel) {
  if (!uvs__list_empty(&wheel->due))
    return 0;
  return wheel->next_start > UVS__WHEEL_LAST_TICK
             ? UINT64_MAX
             : wheel->next_start * UVS__WHEEL_TICK_NS;
}

#endif
