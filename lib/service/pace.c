#include "service/pace.h"

/* Points of share that one good sample can win back. */
#define MAX_GAIN 10
/* Timers are late. Crediting that to later cycles upholds the least share, and
 * the limit keeps a long sleep from paying for a long burst. */
#define MAX_CREDIT ((int64_t) (10 * UVS__MS))

void uvs__pace_adjust(uvs__pace_t* pace, uint64_t lag, uint64_t now) {
  uint64_t steps = (now - pace->adjusted_at) / UVS__PACE_STEP;

  if (steps == 0)
    return;

  pace->adjusted_at = now;
  if (lag > pace->target_lag)
    pace->share /= 2;
  else
    pace->share += steps < MAX_GAIN ? (int32_t) steps : MAX_GAIN;

  if (pace->share < pace->min_share)
    pace->share = pace->min_share;
  if (pace->share > 100)
    pace->share = 100;
}

uint64_t uvs__pace_rest(const uvs__pace_t* pace,
                        uvs__rest_t* rest,
                        uint64_t began,
                        uint64_t ended) {
  rest->owed -= (int64_t) (began - rest->since);
  if (rest->owed < -MAX_CREDIT)
    rest->owed = -MAX_CREDIT;

  rest->owed += (int64_t) (ended - began) * (100 - pace->share) / pace->share;
  rest->since = ended;

  /* Less than a timer can wait is saved up. */
  return rest->owed < (int64_t) UVS__MS ? 0 : (uint64_t) rest->owed;
}
