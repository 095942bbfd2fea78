/* Priority levels, and which of them goes next.
 *
 * The highest level with work goes first. One that has been passed over for
 * longer than its patience is overdue, and the overdue levels share every
 * fourth turn until they run dry. */
#ifndef UVS_BASE_LEVELS_H
#define UVS_BASE_LEVELS_H

#include <stdint.h>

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
} uvs__patience_t;

extern const uvs__patience_t uvs__default_patience;

/* One consumer's memory of whom it passed over. Zero is a fresh one. */
typedef struct {
  uint32_t since_ms[UVS__LEVEL_CRITICAL];
  uint8_t passed_over;
  uint8_t turn;
  uint8_t last_relieved;
} uvs__ageing_t;

/* `levels` must not be empty, here and below. */
static inline unsigned uvs__levels_top(unsigned levels) {
  return 31U - (unsigned) __builtin_clz(levels);
}

unsigned uvs__levels_arbitrate(uvs__ageing_t* ageing,
                               const uvs__patience_t* patience,
                               unsigned levels,
                               uint64_t now);

static inline unsigned uvs__levels_pick(uvs__ageing_t* ageing,
                                        const uvs__patience_t* patience,
                                        unsigned levels,
                                        uint64_t now) {
  if ((levels & (levels - 1)) != 0)
    return uvs__levels_arbitrate(ageing, patience, levels, now);

  ageing->passed_over = 0;
  return uvs__levels_top(levels);
}

#endif
