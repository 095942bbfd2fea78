#include "base/wheel.h"

#include <string.h>

#include "os/compiler.h"

_Static_assert((UVS__WHEEL_LAST_TICK + 1) >>
                       (UVS__WHEEL_LEVELS * UVS__WHEEL_SLOT_BITS) ==
                   0,
               "the levels must span every deadline");

typedef struct {
  unsigned level;
  unsigned slot;
} place_t;

static uint64_t tick_of(const uvs__alarm_t* alarm) {
  return alarm->deadline / UVS__WHEEL_TICK_NS +
         (alarm->deadline % UVS__WHEEL_TICK_NS != 0);
}

/* `tick` must lie ahead of the wheel's. */
static place_t place_of(const uvs__wheel_t* wheel, uint64_t tick) {
  unsigned highest_bit = uvs__highest_bit(tick ^ wheel->tick);
  unsigned level = highest_bit / UVS__WHEEL_SLOT_BITS;
  uint64_t digits = tick >> (level * UVS__WHEEL_SLOT_BITS);

  return (place_t){level, (unsigned) (digits % UVS__WHEEL_SLOTS)};
}

/* The tick at which the earliest slot in use begins, or UINT64_MAX. All of a
 * level lies ahead of the wheel, and before all of the level above. */
static uint64_t next_slot_start(const uvs__wheel_t* wheel) {
  for (unsigned level = 0; level < UVS__WHEEL_LEVELS; level++) {
    if (wheel->occupied[level] != 0) {
      unsigned shift = level * UVS__WHEEL_SLOT_BITS;
      uint64_t digits = wheel->tick >> shift;
      uint64_t slot = uvs__lowest_bit(wheel->occupied[level]);

      return (digits - digits % UVS__WHEEL_SLOTS + slot) << shift;
    }
  }

  return UINT64_MAX;
}

/* Advances to the slot that begins at `start`. Its alarms become due, or move
 * to lower levels. */
static void enter_slot(uvs__wheel_t* wheel, uint64_t start) {
  place_t place = place_of(wheel, start);
  uvs__list_t* slot = &wheel->slots[place.level][place.slot];
  uvs__link_t* link;

  wheel->tick = start;
  wheel->occupied[place.level] &= ~(UINT64_C(1) << place.slot);
  wheel->next_start = next_slot_start(wheel);

  if (place.level == 0)
    uvs__list_splice(&wheel->due, slot);

  while ((link = uvs__list_pop(slot)) != NULL)
    uvs__wheel_add(wheel, UVS__CONTAINER_OF(link, uvs__alarm_t, link));
}

static void advance(uvs__wheel_t* wheel, uint64_t tick) {
  while (wheel->tick < tick) {
    if (wheel->next_start <= tick)
      enter_slot(wheel, wheel->next_start);
    else
      wheel->tick = tick;
  }
}

void uvs__wheel_init(uvs__wheel_t* wheel, uint64_t now) {
  memset(wheel, 0, sizeof(*wheel));
  wheel->tick = now / UVS__WHEEL_TICK_NS;
  wheel->next_start = UINT64_MAX;
}

void uvs__wheel_add(uvs__wheel_t* wheel, uvs__alarm_t* alarm) {
  uint64_t tick = tick_of(alarm);
  uvs__list_t* slot;
  place_t place;

  if (tick <= wheel->tick) {
    uvs__list_append(&wheel->due, &alarm->link);
    return;
  }

  place = place_of(wheel, tick);
  slot = &wheel->slots[place.level][place.slot];
  if (uvs__list_empty(slot)) {
    wheel->occupied[place.level] |= UINT64_C(1) << place.slot;
    wheel->next_start = next_slot_start(wheel);
  }
  uvs__list_append(slot, &alarm->link);
}

void uvs__wheel_remove(uvs__wheel_t* wheel, uvs__alarm_t* alarm) {
  uint64_t tick = tick_of(alarm);
  uvs__list_t* slot;
  place_t place;

  if (tick <= wheel->tick) {
    uvs__list_remove(&wheel->due, &alarm->link);
    return;
  }

  place = place_of(wheel, tick);
  slot = &wheel->slots[place.level][place.slot];
  uvs__list_remove(slot, &alarm->link);
  if (uvs__list_empty(slot)) {
    wheel->occupied[place.level] &= ~(UINT64_C(1) << place.slot);
    wheel->next_start = next_slot_start(wheel);
  }
}

uvs__alarm_t* uvs__wheel_pop(uvs__wheel_t* wheel, uint64_t now) {
  uvs__link_t* link;

  advance(wheel, now / UVS__WHEEL_TICK_NS);
  link = uvs__list_pop(&wheel->due);

  return link == NULL ? NULL : UVS__CONTAINER_OF(link, uvs__alarm_t, link);
}
