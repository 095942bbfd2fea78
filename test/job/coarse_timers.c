/* UVS_COARSE_TIMERS. The library's clock is an hour ahead of the loops' cached
 * time here, as if a callback had run for that long. */

#include "support/interpose.h"
#include "support/kinds.h"

enum { HOUR_MS = 3600 * 1000 };

static _Thread_local uint64_t ahead_ms;
static probe_t timer;

INTERPOSE(uv_hrtime);
uint64_t interposed_uv_hrtime(void) {
  return REAL(uv_hrtime)() + ahead_ms * NS_PER_MS;
}

static void set_late(void* unused) {
  (void) unused;
  ahead_ms = HOUR_MS;
  REQUIRE_OK(probe_schedule(fx.host, &timer, 1));
  ahead_ms = 0;
}

static void move_late(void* unused) {
  (void) unused;
  REQUIRE_OK(probe_schedule(fx.host, &timer, UVS_FOREVER));
  ahead_ms = HOUR_MS;
  REQUIRE_OK(uvs_reschedule(&timer.task, 1));
  ahead_ms = 0;
}

/* A timer that is set later, and for longer, shows that its time has passed. */
static int has_fired(void) {
  probe_t later = {0};

  REQUIRE_OK(probe_schedule(fx.host, &later, 10));
  RUN_UNTIL(later.dones == 1);
  return timer.works;
}

TEST_EACH(a_delay_counts_from_the_cached_time_of_the_callers_loop, 4) {
  fixture_start((uvs_options_t){.flags = UVS_COARSE_TIMERS});
  call_on(_i % 2 ? fx.host : fx.pool, _i / 2 ? move_late : set_late, NULL);
  RUN_UNTIL(timer.dones == 1);
  REQUIRE_OK(timer.status);
  fixture_finish();
}

TEST(a_plain_thread_reads_the_clock) {
  fixture_start((uvs_options_t){.flags = UVS_COARSE_TIMERS});
  run_on_plain_thread(set_late, NULL);
  REQUIRE(!has_fired());
  fixture_finish();
}

TEST(so_does_a_loop_without_the_flag) {
  fixture_start((uvs_options_t){0});
  set_late(NULL);
  REQUIRE(!has_fired());
  fixture_finish();
}
