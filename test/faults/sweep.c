/* The scenario, with each request for memory, a thread, a descriptor or a lock
 * failed in turn. Every run must end, and leave nothing behind. */
#include <stdio.h>

#include "faults/sweep/scenario.h"
#include "faults/sweep/shortage.h"
#include "support/fixture.h"

static int threads_before;
static int descriptors_before;

/* The first run starts libuv's global pool, which aborts if that fails, and has
 * glibc load what pthread_exit() needs. */
static void warm_up(int setup) {
  shortage_install();
  fixture_start_loop();
  REQUIRE_EQ(scenario_run(setup, 0), 0);
  fixture_finish();
  threads_before = count_threads();
  descriptors_before = count_descriptors();
}

static void begin_run(int n) {
  /* The last number before a failure is the run that failed. */
  fprintf(stderr, "%d ", n);
  fixture_start_loop();
}

static void end_run(void) {
  fixture_finish();
  WAIT_UNTIL(count_threads() <= threads_before);
  REQUIRE_EQ(count_descriptors(), descriptors_before);
  REQUIRE_EQ(count_blocks(), 0);
}

/* Until a run makes too few requests to reach the one that would fail. */
static void sweep(resource_t resource, int error, int variant) {
  const int setup = variant / 2;
  int noticed = 0;
  int shortfalls;
  bool failed;
  int n = 0;

  warm_up(setup);
  do {
    begin_run(++n);
    shortage_begin(resource, n, variant % 2 == 1);
    shortfalls = scenario_run(setup, error);
    failed = shortage_end();
    end_run();
    noticed += shortfalls > 0;
  } while (failed);

  fprintf(stderr, "runs, and %d saw an error\n", noticed);
  REQUIRE_EQ(shortfalls, 0);
  REQUIRE(noticed > 0);
}

TEST_EACH(every_allocation_may_fail, (2 * SETUPS)) {
  sweep(MEMORY, UV_ENOMEM, _i);
}

TEST_EACH(every_thread_creation_may_fail, (2 * SETUPS)) {
  sweep(THREADS, UV_EAGAIN, _i);
}

TEST_EACH(every_descriptor_may_fail, (HAS_EPOLL ? 2 * SETUPS : 0)) {
  sweep(DESCRIPTORS, UV_EMFILE, _i);
}

TEST_EACH(every_lock_may_fail, (2 * SETUPS)) {
  sweep(LOCKS, UV_ENOMEM, _i);
}

TEST_EACH(any_limit_on_descriptors_is_survived,
          (HAS_DESCRIPTOR_LIMIT ? SETUPS : 0)) {
  int shortfalls;
  int spare = 0;

  warm_up(_i);
  do {
    begin_run(spare);
    limit_descriptors(spare++);
    shortfalls = scenario_run(_i, UV_EMFILE);
    unlimit_descriptors();
    end_run();
  } while (shortfalls > 0);

  fprintf(stderr, "spare\n");
  REQUIRE(spare > 1);
}

/* libuv would abort here. Each number needs a process that has had no loop. */
TEST_EACH(the_first_loop_of_a_process_may_lack_descriptors,
          (HAS_DESCRIPTOR_LIMIT ? 3 * 6 : 0)) {
  static const uint32_t flags[] = {
      0, UVS_LAZY_START, UVS_LAZY_START | UVS_OWN_HOST};
  uvs_options_t options = {.flags = flags[_i % 3]};
  int before = count_descriptors();
  uvs_sched_t* sched;

  limit_descriptors(_i / 3);
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EMFILE);
  unlimit_descriptors();
  REQUIRE_EQ(count_descriptors(), before);
}

TEST_EACH(the_shared_scheduler_can_be_had_after_a_shortage,
          HAS_DESCRIPTOR_LIMIT) {
  uvs_sched_t* sched = NULL;

  limit_descriptors(0);
  REQUIRE_EQ(uvs_shared_acquire(&sched), UV_EMFILE);
  unlimit_descriptors();
  REQUIRE(sched == NULL);

  REQUIRE_OK(uvs_shared_acquire(&sched));
  uvs_shared_release();
  REQUIRE_OK(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}

static int stop(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  return UVS_CYCLE_STOP;
}

TEST_EACH(a_service_may_lack_descriptors_for_the_default_loop,
          (HAS_DESCRIPTOR_LIMIT ? 6 : 0)) {
  uvs_service_options_t options = {.cycle = stop};
  uvs_service_t* service;

  limit_descriptors(_i);
  REQUIRE_EQ(uvs_service_create(&service, &options), UV_EMFILE);
  unlimit_descriptors();
}
