/* Priority levels, and which of them goes next.
 *
 * The highest level with work goes first. One that has been passed over for
 * longer than its max wait is overdue, and the overdue levels share every
 * fourth pick until they run dry. */
#ifndef UVS_BASE_LEVELS_H
#define UVS_BASE_LEVELS_H

#include <stdint.h>

#include "os/compiler.h"

enum {
  UVS__LEVEL_LOW,
  UVS__LEVEL_NORMAL,
  UVS__LEVEL_HIGH,
  UVS__LEVEL_CRITICAL,
  UVS__LEVELS
};

/* A set of levels has a bit for each. */
#define UVS__LEVEL_BIT(level) (1U << (level))

/* Milliseconds for each level; UINT32_MAX is endless. */
typedef struct {
  uint32_t ms[UVS__LEVELS];
} uvs__max_wait_t;

extern const uvs__max_wait_t uvs__default_max_wait;

/* One consumer's record of the levels that it passed over. Zero is a fresh one.
 */
typedef struct {
  uint32_t since_ms[UVS__LEVEL_CRITICAL];
  uint8_t passed_over;
  uint8_t picks;
  uint8_t last_overdue;
} uvs__ageing_t;

/* `levels` must not be empty, here and below. */
static inline unsigned uvs__levels_top(unsigned levels) {
  return uvs__highest_bit(levels);
}

unsigned uvs__levels_arbitrate(uvs__ageing_t* ageing,
                               const uvs__max_wait_t* max_wait,
                               unsigned levels,
                               uint64_t now);

/* For a consumer that has found work at one level only. */
static inline void uvs__levels_reset(uvs__ageing_t* ageing) {
  ageing->passed_over = 0;
}

static inline unsigned uvs__levels_pick(uvs__ageing_t* ageing,
                                        const uvs__max_wait_t* max_wait,
                                        unsigned levels,
                                        uint64_t now) {
  if ((levels & (levels - 1)) != 0)
    return uvs__levels_arbitrate(ageing, max_wait, levels, now);

  uvs__levels_reset(ageing);
  return uvs__levels_top(levels);
}

#endif
