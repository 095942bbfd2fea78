/* The arithmetic of pacing. Time is an argument.
 *
 * A service's share of its time is halved while the host lags, and grows back
 * slowly. Each cycle then owes the rest that keeps it to that share. */
#ifndef UVS_SERVICE_PACE_H
#define UVS_SERVICE_PACE_H

#include <stdint.h>

#include "base/time.h"

/* The least time between two samples of the lag, or two changes of the share.
 */
#define UVS__PACE_STEP (5 * UVS__MS)

typedef struct {
  uint64_t target_lag;
  uint64_t adjusted_at;
  int32_t min_share;
  int32_t share; /* percent */
} uvs__pace_t;

/* One consumer's account. Zero is a fresh one. */
typedef struct {
  int64_t owed;
  uint64_t since; /* the end of its last cycle */
} uvs__rest_t;

void uvs__pace_adjust(uvs__pace_t* pace, uint64_t lag, uint64_t now);

/* Accounts for a cycle, and returns how long to rest from its end. */
uint64_t uvs__pace_rest(const uvs__pace_t* pace,
                        uvs__rest_t* rest,
                        uint64_t began,
                        uint64_t ended);

#endif
