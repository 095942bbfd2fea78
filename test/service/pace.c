#include "service/pace.h"

#include "support/services.h"

#define TARGET UVS__MS

typedef struct {
  uvs__pace_t pace;
  uvs__rest_t rest;
  uint64_t now;
} simulation_t;

/* Returns the share of 10 virtual seconds that went into cycles, per mille. */
static uint64_t simulate(simulation_t* sim,
                         uint64_t cycle,
                         uint64_t lag,
                         uint64_t timer_lateness) {
  uint64_t start = sim->now;
  uint64_t busy = 0;

  while (sim->now - start < 10000 * UVS__MS) {
    uint64_t began = sim->now;
    uint64_t rest;

    sim->now += cycle;
    busy += cycle;
    uvs__pace_adjust(&sim->pace, lag, sim->now);
    rest = uvs__pace_rest(&sim->pace, &sim->rest, began, sim->now);
    if (rest > 0)
      sim->now += rest + timer_lateness;
  }
  return busy * 1000 / (sim->now - start);
}

TEST_EACH(backs_off_to_its_least_share_and_recovers, 12) {
  static const uint64_t cycles_us[] = {10, 300, 2000, 20000};
  static const int32_t shares[] = {1, 10, 75};
  uint64_t cycle = cycles_us[_i % 4] * UVS__US;
  uint64_t least = (uint64_t) shares[_i / 4] * 10;
  simulation_t sim = {
      .pace = {.target_lag = TARGET, .min_share = shares[_i / 4], .share = 100},
      .now = 1000 * UVS__MS};
  uint64_t share;

  REQUIRE_EQ(simulate(&sim, cycle, TARGET, 2 * UVS__MS), 1000);

  REQUIRE(simulate(&sim, cycle, TARGET + 1, 2 * UVS__MS) >= least);
  share = simulate(&sim, cycle, TARGET + 1, 2 * UVS__MS);
  REQUIRE(share + 1 >= least && share <= least + 1);

  simulate(&sim, cycle, 0, 2 * UVS__MS);
  REQUIRE_EQ(simulate(&sim, cycle, 0, 2 * UVS__MS), 1000);
}

static int work_a_millisecond(uvs_cycle_t* cycle, void* hurries) {
  uv_sleep(1);
  if (hurries != NULL)
    uvs_cycle_hurry(cycle);
  return 0;
}

TEST(follows_the_host_loop) {
  uint64_t start;
  int cycles;

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .pace = {fx.host, 50000, 20},
                                        .cycle = work_a_millisecond});

  /* The host loop is stuck for as long as this thread does not run it. */
  WAIT_UNTIL(service_stats().share == 20);
  REQUIRE(service_stats().lag_us > 50000);
  start = uv_hrtime();
  cycles = sv.cycles;
  WAIT_UNTIL(sv.cycles >= cycles + 30);
  REQUIRE(ms_since(start) >= 100); /* 5 ms each, less the credit */

  RUN_UNTIL(service_stats().share == 100);
  service_finish();
}

static int take_100_ms(uvs_cycle_t* cycle, void* data) {
  (void) cycle, (void) data;
  advance(100);
  return 0;
}

/* The host never runs, so the first cycle halves the share. */
TEST(rests_by_a_manual_clock) {
  fixture_start((uvs_options_t){.threads = 1, .flags = UVS_MANUAL_CLOCK});
  service_start((uvs_service_options_t){
      .executor = fx.pool, .pace = {fx.host, 50000, 50}, .cycle = take_100_ms});
  WAIT_UNTIL(service_stats().cycles == 1);
  REQUIRE_EQ(service_stats().lag_us, 100000);
  REQUIRE_EQ(service_stats().share, 50);

  /* As long as the cycle, less the 10 ms of credit that it starts with. */
  advance(89);
  REQUIRE_EQ(fixture_stats().timers, 1);
  REQUIRE_EQ(sv.cycles, 1);
  advance(1);
  WAIT_UNTIL(service_stats().cycles == 2);
  service_finish();
}

/* At 1%, each of these would owe 2 seconds of rest. */
static int work_long_in_a_hurry(uvs_cycle_t* cycle, void* data) {
  if (service_stats().share == 1)
    uv_sleep(20);
  return work_a_millisecond(cycle, data);
}

TEST(a_hurried_cycle_is_not_paced) {
  int cycles;

  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .pace = {fx.host, 1, 1},
                                        .cycle = work_long_in_a_hurry,
                                        .data = &sv});
  WAIT_UNTIL(service_stats().share == 1);
  cycles = sv.cycles;
  WAIT_UNTIL(sv.cycles > cycles + DEADLINE_MS / 2000 + 2);
  service_finish();
}

static void on_closed(void* closed, int status) {
  REQUIRE_OK(status);
  *(int*) closed = 1;
}

TEST(goes_on_unpaced_once_the_host_has_closed) {
  uvs_sched_t* other;
  int closed = 0;
  int cycles;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_sched_create(&other,
                              &(uvs_options_t){.host = fx.loop, .threads = 1}));
  service_start((uvs_service_options_t){.executor = fx.pool,
                                        .pace.host = uvs_host(other),
                                        .cycle = work_a_millisecond});
  WAIT_UNTIL(service_stats().share == 10);

  REQUIRE_OK(uvs_sched_close(other, UVS_FOREVER, on_closed, &closed));
  RUN_UNTIL(closed);
  cycles = sv.cycles;
  WAIT_UNTIL(sv.cycles > cycles + 10);
  REQUIRE_EQ(service_stats().share, 100);
  service_finish();
}
