/* uv_loop_close() is UV_EBUSY exactly while the library owes the loop a
 * callback, and a loop that has closed is never touched again. */
#include "support/bare_loop.h"

static latch_t gate;
static atomic_int closes;

/* A scheduler or executor whose loop closed first can never be freed. */
static uvs_sched_t* sched;
static uvs_executor_t* attached;

static void submit_to_pool(void* probe) {
  REQUIRE_OK(probe_submit(uvs_pool(sched), probe));
}

TEST_EACH(it_is_busy_until_the_done_has_run, 2) {
  uv_loop_t* loop = loop_create();
  probe_t probe = {.gate = &gate};

  sched = sched_create_on(loop, (uvs_options_t){0});
  if (_i == 0)
    submit_to_pool(&probe);
  else
    run_on_plain_thread(submit_to_pool, &probe);
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);

  latch_open(&gate);
  REQUIRE_OK(uvs_sched_shutdown(sched));
  WAIT_UNTIL(probe.works == 1);
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);
  run_to_end(loop);
  REQUIRE_EQ(probe.dones, 1);
  sched_finish_on(loop, sched);
}

static void post_to_host(void* probe) {
  REQUIRE_OK(probe_post(uvs_host(sched), probe));
}

TEST(it_is_busy_until_a_post_from_another_thread_has_run) {
  uv_loop_t* loop = loop_create();
  probe_t probe = {0};

  sched = sched_create_on(loop, (uvs_options_t){0});
  run_on_plain_thread(post_to_host, &probe);
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);
  run_to_end(loop);
  REQUIRE_EQ(probe.works, 1);
  loop_destroy(loop);
}

TEST(it_is_busy_until_the_schedulers_close_has_ended) {
  uv_loop_t* loop = loop_create();

  sched = sched_create_on(loop, (uvs_options_t){0});
  REQUIRE_OK(uvs_sched_close(sched, 0, count_close, &closes));
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);
  REPEAT_UNTIL(closes == 1, uv_run(loop, UV_RUN_ONCE));
  loop_destroy(loop);
}

static void close_attached(void* arg) {
  (void) arg;
  REQUIRE_OK(uvs_executor_close(attached, count_close, &closes));
}

TEST_EACH(it_is_busy_until_an_executors_close_has_ended, 2) {
  uv_loop_t* loop = loop_create();

  REQUIRE_OK(uvs_loop_attach(&attached, loop));
  if (_i == 0)
    close_attached(NULL);
  else
    run_on_plain_thread(close_attached, NULL);
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);
  REPEAT_UNTIL(closes == 1, uv_run(loop, UV_RUN_ONCE));
  loop_destroy(loop);
}

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void stop_loop(uv_work_t* req, int status) {
  count_close(&closes, status);
  uv_stop(req->loop);
}

/* The odd cases show that libuv's own pool does the same. */
TEST_EACH(it_succeeds_straight_after_the_last_after_work, 6) {
  const uv_run_mode modes[] = {UV_RUN_DEFAULT, UV_RUN_ONCE, UV_RUN_NOWAIT};
  uv_loop_t* loop = loop_create();
  uv_work_t req;

  sched = sched_create_on(NULL, (uvs_options_t){0});
  REQUIRE_OK(uvs_queue_work(
      _i % 2 ? NULL : uvs_pool(sched), loop, &req, do_nothing, stop_loop));
  REQUIRE_EQ(uv_loop_close(loop), UV_EBUSY);
  REPEAT_UNTIL(closes == 1, uv_run(loop, modes[_i / 2]));
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

/* The closed loop's descriptors are the lowest free ones, so these sockets get
 * their numbers, and show a wake-up that is sent to one of them. */
static uv_os_sock_t sockets[6][2];

static void reuse_descriptors(void) {
  for (int i = 0; i < COUNT_OF(sockets); i++)
    REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, sockets[i], 0, 0));
}

static void require_nothing_written(void) {
  char byte;

  for (int i = 0; i < 2 * COUNT_OF(sockets); i++)
    REQUIRE_EQ(socket_try_read(sockets[i / 2][i % 2], &byte, 1), -1);
}

static int threads_of(uvs_sched_t* of) {
  uvs_stats_t stats;

  uvs_sched_stats(of, &stats);
  return stats.threads;
}

TEST_EACH(an_idle_scheduler_leaves_its_closed_host_alone, 2) {
  uv_loop_t* loop = loop_create();
  probe_t first = {0};
  probe_t later = {0};

  sched = sched_create_on(loop,
                          (uvs_options_t){.flags = UVS_CORE_TIMEOUT,
                                          .keep_alive_ms = 20,
                                          .watchdog_interval_ms = 1,
                                          .host_timeout_ms = _i ? 2 : 0});
  submit_to_pool(&first);
  REPEAT_UNTIL(first.dones == 1, uv_run(loop, UV_RUN_ONCE));
  loop_destroy(loop);
  reuse_descriptors();

  /* Its threads retire, start, run a post and end, all with no host. */
  WAIT_UNTIL(threads_of(sched) == 0);
  REQUIRE_OK(probe_post(uvs_pool(sched), &later));
  WAIT_UNTIL(later.works == 1);
  REQUIRE_OK(uvs_sched_shutdown(sched));
  REQUIRE_OK(uvs_sched_wait(sched, DEADLINE_MS));
  require_nothing_written();
}

static void expect_refusals(void* arg) {
  probe_t probe = {0};

  (void) arg;
  REQUIRE_EQ(probe_submit(uvs_pool(sched), &probe), UV_ESRCH);
  REQUIRE_EQ(probe_post(uvs_host(sched), &probe), UV_ESRCH);
  REQUIRE_EQ(probe_schedule(uvs_pool(sched), &probe, 1), UV_ESRCH);
  REQUIRE_EQ(probe_schedule(uvs_host(sched), &probe, 1), UV_ESRCH);
  REQUIRE_EQ(uvs_when_room(sched, &probe.task, probe_done), UV_ESRCH);
}

TEST(whatever_would_call_back_on_a_closed_host_is_refused) {
  static uv_loop_t loop;

  REQUIRE_OK(uv_loop_init(&loop));
  sched = sched_create_on(&loop, (uvs_options_t){0});
  run_to_end(&loop);
  REQUIRE_OK(uv_loop_close(&loop));
  run_on_plain_thread(expect_refusals, NULL);
  expect_refusals(NULL);
}

static void attach_use_and_close_loop(void* arg) {
  uv_loop_t* loop = loop_create();
  probe_t probe = {0};

  (void) arg;
  REQUIRE_OK(uvs_loop_attach(&attached, loop));
  probe.task.reply_to = attached;
  submit_to_pool(&probe);
  REPEAT_UNTIL(probe.dones == 1, uv_run(loop, UV_RUN_ONCE));
  loop_destroy(loop);
  reuse_descriptors();
}

TEST(an_idle_attached_executor_leaves_its_closed_loop_alone) {
  sched = sched_create_on(NULL, (uvs_options_t){0});
  run_on_plain_thread(attach_use_and_close_loop, NULL);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
  require_nothing_written();
}

TEST(a_new_loop_at_the_same_address_is_a_new_host) {
  static uvs_sched_t* scheds[3];
  static uv_loop_t loop;

  for (int i = 0; i < COUNT_OF(scheds); i++) {
    probe_t probe = {0};

    REQUIRE_OK(uv_loop_init(&loop));
    sched = scheds[i] = sched_create_on(&loop, (uvs_options_t){0});
    submit_to_pool(&probe);
    run_to_end(&loop);
    REQUIRE_EQ(probe.dones, 1);
    REQUIRE_OK(uv_loop_close(&loop));
  }
}

TEST(the_shared_scheduler_serves_a_default_loop_that_was_made_anew) {
  static uvs_sched_t* scheds[3];

  for (int i = 0; i < COUNT_OF(scheds); i++) {
    request_t request = {0};
    probe_t probe = {0};

    REQUIRE_OK(uvs_shared_acquire(&scheds[i]));
    sched = scheds[i];
    submit_to_pool(&probe);
    REQUIRE_OK(request_queue(uvs_pool(sched), uv_default_loop(), &request));
    run_to_end(uv_default_loop());
    REQUIRE(probe.dones == 1 && request.probe.dones == 1);
    REQUIRE_OK(uv_loop_close(uv_default_loop()));
  }
}
