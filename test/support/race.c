#include "support/race.h"

enum {
  SHORTEST_DELAY_NS = 64,
  LONGEST_SPIN_NS =
      20000,         /* on one CPU, only a sleep lets the other side run */
  MAX_DOUBLINGS = 18 /* 17 ms */
};

/* Relaxed here and below, so that it orders nothing that the library should. */
static int wins_of(race_t* race, int side) {
  return atomic_load_explicit(&race->wins[side], memory_order_relaxed);
}

void race_won(race_t* race, int side) {
  atomic_fetch_add_explicit(&race->wins[side], 1, memory_order_relaxed);
}

bool race_both_won(race_t* race) {
  return wins_of(race, 0) > 0 && wins_of(race, 1) > 0;
}

void race_delay(race_t* race, int side) {
  const int lead = wins_of(race, side) - wins_of(race, 1 - side);
  const uint64_t start = uv_hrtime();
  uint64_t delay = SHORTEST_DELAY_NS;

  if (lead <= 0)
    return;

  delay <<= lead < MAX_DOUBLINGS ? lead : MAX_DOUBLINGS;
  if (delay > LONGEST_SPIN_NS)
    thread_sleep_ns(delay);
  while (uv_hrtime() - start < delay)
    continue;
}

void race_occupy_workers(uvs_post_cb cb) {
  static uvs_task_t tasks[2];

  for (int i = 0; i < COUNT_OF(tasks); i++) {
    int err = uvs_post(uvs_worker(fx.sched, (uint64_t) i), &tasks[i], cb);

    REQUIRE(err == 0 || err == UV_EBUSY);
  }
}

bool race_goes_on(int further_round,
                  bool seen,
                  const char* file,
                  int line,
                  const char* what) {
  static _Thread_local uint64_t since;

  if (further_round <= 0)
    since = uv_hrtime();
  if (further_round < 0)
    return true;
  if (!seen && ms_since(since) > DEADLINE_MS)
    test_fail(file, line, what);
  return !seen;
}
