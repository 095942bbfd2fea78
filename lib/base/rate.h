/* The arithmetic of a limit on starts per second, as the generic cell rate
 * algorithm has it. Time is an argument. Zero is no limit. */
#ifndef UVS_BASE_RATE_H
#define UVS_BASE_RATE_H

#include <stdbool.h>

#include "base/time.h"

/* Timers count in milliseconds, and are late. So a start that had to wait may
 * count as this much earlier, or else no rate above 1000 could be reached. */
#define UVS__RATE_SLACK (2 * UVS__MS)

typedef struct {
  uint64_t interval;
  uint64_t tolerance; /* how far ahead of `due` a burst may get */
  uint64_t due;       /* of the next start, had all been evenly spaced */
} uvs__rate_t;

static inline uvs__rate_t uvs__rate_of(uint64_t per_second, uint64_t burst) {
  uint64_t interval =
      per_second != 0 ? (1000 * UVS__MS + per_second - 1) / per_second : 0;

  return (uvs__rate_t){interval, interval * (burst - 1), 0};
}

/* When the next start is allowed. */
static inline uint64_t uvs__rate_next(const uvs__rate_t* rate) {
  return rate->due - uvs__earlier(rate->tolerance, rate->due);
}

static inline void uvs__rate_count(uvs__rate_t* rate,
                                   uint64_t now,
                                   bool waited) {
  uint64_t start = now - (waited ? uvs__earlier(UVS__RATE_SLACK, now) : 0);

  rate->due = (rate->due > start ? rate->due : start) + rate->interval;
}

#endif
