/* For tests of a race, which must see each of its outcomes:
 *
 *   race_t race = {0};
 *
 *   RACE_UNTIL(round, 100, race_both_won(&race)) {
 *     ... each thread calls race_delay() for its side, and then acts ...
 *     race_won(&race, err == 0 ? SUBMIT : CLOSE);
 *   }
 */
#ifndef TEST_SUPPORT_RACE_H
#define TEST_SUPPORT_RACE_H

#include <stdbool.h>

#include "support/fixture.h"

/* Repeats the statement after it, with `round` = 0, 1, ..., `least` times and
 * then until `seen` holds. The further rounds fail the test after DEADLINE_MS.
 */
#define RACE_UNTIL(round, least, seen)                      \
  for (int(round) = 0; race_goes_on((round) - (least),      \
                                    seen,                   \
                                    __FILE__,               \
                                    __LINE__,               \
                                    "racing until " #seen); \
       (round)++)

/* Between sides 0 and 1. Zero it first. Any thread may use it. */
typedef struct {
  atomic_int wins[2];
} race_t;

void race_won(race_t* race, int side);
bool race_both_won(race_t* race);

/* Holds `side` back if it has won more often, and longer for a greater lead.
 * That brings the two together, however fast the machine and with any number of
 * CPUs. */
void race_delay(race_t* race, int side);

/* Posts `cb` to workers 0 and 1 of the fixture, which holds back their other
 * tasks and their sleep. Skips one that has not started the last such post. */
void race_occupy_workers(uvs_post_cb cb);

/* For RACE_UNTIL. */
bool race_goes_on(int further_round,
                  bool seen,
                  const char* file,
                  int line,
                  const char* what);

#endif
