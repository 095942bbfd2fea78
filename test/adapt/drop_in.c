/* uvs_queue_work() accepts what uv_queue_work() accepts. */
#include <stdlib.h>

#include "support/bare_loop.h"

enum { DEFAULT_CAPACITY = 65536 };

static uvs_sched_t* sched;

TEST_EACH(a_loop_may_be_run_and_closed_by_another_thread, 2) {
  sched = sched_create_on(NULL, (uvs_options_t){0});
  for (int i = 0; i < 5; i++) {
    uv_loop_t* loop = loop_create();
    request_t request = {0};

    for (int round = 1; round <= 1 + _i; round++) {
      REQUIRE_OK(request_queue(uvs_pool(sched), loop, &request));
      run_on_plain_thread(run_to_end, loop);
      REQUIRE_EQ(request.probe.dones, round);
      REQUIRE(!on_this_thread(&request.probe.done));
    }
    loop_destroy(loop);
  }
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(a_refused_request_leaves_its_host_free_to_close) {
  request_t refused = {0};
  probe_t filler = {0};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = 1});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &filler));
  REQUIRE_EQ(request_queue(fx.pool, fx.loop, &refused), UV_EAGAIN);
  REQUIRE(!uv_loop_alive(fx.loop));
  fixture_finish();
}

static void queue_and_run(void* loop) {
  request_t request = {0};

  REQUIRE_OK(request_queue(uvs_pool(sched), loop, &request));
  run_to_end(loop);
  REQUIRE(request.probe.dones == 1 && on_this_thread(&request.probe.done));
}

TEST(a_host_that_nobody_runs_is_taken_on_trust) {
  uv_loop_t* loop = loop_create();

  sched = sched_create_on(loop, (uvs_options_t){0});
  run_on_plain_thread(queue_and_run, loop);
  queue_and_run(loop);
  sched_finish_on(loop, sched);
}

TEST(requests_from_before_a_change_of_thread_are_answered_too) {
  uv_loop_t* loop = loop_create();
  request_t earlier = {0};

  sched = sched_create_on(NULL, (uvs_options_t){0});
  REQUIRE_OK(request_queue(uvs_pool(sched), loop, &earlier));
  run_on_plain_thread(queue_and_run, loop);
  REQUIRE_EQ(earlier.probe.dones, 1);
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(the_private_loop_of_another_thread_is_refused) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};
  request_t request = {0};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(request_queue(fx.pool, probe.work.loop, &request), UV_EINVAL);
  latch_open(&gate);
  fixture_finish();
  REQUIRE_EQ(request.probe.works, 0);
}

static void close_async(uv_async_t* async) {
  uv_close((uv_handle_t*) async, NULL);
}

static int is_polling(uv_loop_t* loop) {
  const uint64_t before = uv_metrics_idle_time(loop);

  uv_sleep(1);
  return uv_metrics_idle_time(loop) > before;
}

TEST(a_host_that_another_thread_is_polling_is_refused) {
  uv_loop_t* loop = loop_create();
  request_t request = {0};
  uv_thread_t thread;
  uv_async_t stop;

  REQUIRE_OK(uv_loop_configure(loop, UV_METRICS_IDLE_TIME));
  REQUIRE_OK(uv_async_init(loop, &stop, close_async));
  sched =
      sched_create_on(loop, (uvs_options_t){.watchdog_interval_ms = UVS_OFF});
  thread = thread_start(run_to_end, loop);
  WAIT_UNTIL(is_polling(loop) && is_polling(loop));
  REQUIRE_EQ(request_queue(uvs_pool(sched), loop, &request), UV_EINVAL);
  REQUIRE_OK(uv_async_send(&stop));
  thread_join(thread);
  sched_finish_on(loop, sched);
}

static int answered;

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void count_answer(uv_work_t* req, int status) {
  (void) req;
  REQUIRE_OK(status);
  answered++;
}

/* Returns how many were accepted while the scheduler's thread was blocked. */
static int queue_burst(int32_t queue_capacity, int count) {
  uv_work_t* reqs = calloc((size_t) count, sizeof(*reqs));
  int accepted = 0;

  fixture_start(
      (uvs_options_t){.threads = 1, .queue_capacity = queue_capacity});
  block_threads(1);
  for (int i = 0; i < count; i++) {
    const int err =
        uvs_queue_work(fx.pool, fx.loop, &reqs[i], do_nothing, count_answer);

    REQUIRE(err == 0 || err == UV_EAGAIN);
    accepted += err == 0;
  }
  REQUIRE_EQ(fixture_stats().rejected, count - accepted);
  fixture_finish();
  REQUIRE_EQ(answered, accepted);
  free(reqs);
  return accepted;
}

TEST(the_default_bound_does_not_apply) {
  REQUIRE_EQ(queue_burst(0, DEFAULT_CAPACITY + 100), DEFAULT_CAPACITY + 100);
}

TEST_EACH(a_bound_that_the_user_set_applies, 2) {
  const int capacity = _i ? DEFAULT_CAPACITY : 3;

  REQUIRE_EQ(queue_burst(capacity, capacity + 100), capacity);
}
