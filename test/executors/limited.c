#include <string.h>

#include "base/rate.h"
#include "support/abandon.h"
#include "support/deaths.h"
#include "support/futures.h"
#include "support/kinds.h"

static uvs_executor_t* limited;
static atomic_int closes;

static void start(uvs_options_t options, uvs_limit_options_t limits) {
  fixture_start(options);
  REQUIRE_OK(uvs_limited_create(&limited, fx.sched, &limits));
}

static void on_closed(void* arg, int status) {
  (void) arg;
  REQUIRE_OK(status);
  closes++;
}

static void finish(void) {
  REQUIRE_OK(uvs_executor_close(limited, on_closed, NULL));
  RUN_UNTIL(closes == 1);
  fixture_finish();
}

typedef struct {
  const char* name;
  const char* label;
  int64_t value;
} query_t;

static void match_metric(const uvs_metric_t* metric, void* arg) {
  query_t* query = arg;

  if (strcmp(metric->name, query->name) == 0 &&
      strcmp(metric->label_value, query->label) == 0) {
    REQUIRE_EQ(query->value, -1);
    query->value = metric->value;
  }
}

/* -1 if there is none. */
static int64_t metric(const char* name, const char* label) {
  query_t query = {name, label, -1};

  REQUIRE_OK(uvs_metrics_visit(fx.sched, match_metric, &query));
  return query.value;
}

TEST(it_runs_no_more_than_its_concurrency_and_leaves_the_other_threads_free) {
  probe_t probes[6] = {0};
  probe_t other = {0};
  latch_t gates[6] = {0};

  start((uvs_options_t){.threads = 3}, (uvs_limit_options_t){.concurrency = 2});
  for (int i = 0; i < 6; i++) {
    probes[i].gate = &gates[i];
    REQUIRE_OK(probe_submit(limited, &probes[i]));
  }
  WAIT_UNTIL(probes[0].works && probes[1].works);

  for (int i = 2; i < 6; i++) {
    REQUIRE_OK(probe_submit(fx.pool, &other));
    RUN_UNTIL(other.dones == i - 1);
    REQUIRE_EQ(probes[i].works, 0);
    latch_open(&gates[i - 2]);
    WAIT_UNTIL(probes[i].works);
    REQUIRE(probes[i].work.executor == limited);
  }
  latch_open(&gates[4]);
  latch_open(&gates[5]);
  finish();
}

TEST(a_long_backlog_is_one_task_ahead_of_a_quiet_tenant) {
  static probe_t noisy[100];
  probe_t quiet = {0};
  uvs_executor_t* other;

  start((uvs_options_t){.threads = 1}, (uvs_limit_options_t){0});
  REQUIRE_OK(uvs_limited_create(&other, fx.sched, NULL));
  block_threads(1);
  for (int i = 0; i < COUNT_OF(noisy); i++)
    REQUIRE_OK(probe_post(limited, &noisy[i]));
  REQUIRE_OK(probe_post(other, &quiet));
  REQUIRE_OK(uvs_executor_close(other, NULL, NULL));
  unblock_threads();
  finish();
  REQUIRE(quiet.work.order < noisy[1].work.order);
}

TEST(the_rate_allows_a_burst_and_then_spaces_the_starts) {
  uvs__rate_t rate = uvs__rate_of(10, 3);
  const uint64_t now = 5000 * UVS__MS;

  for (int i = 0; i < 3; i++) {
    REQUIRE(uvs__rate_next(&rate) <= now);
    uvs__rate_count(&rate, now, false);
  }
  REQUIRE_EQ(uvs__rate_next(&rate), now + 100 * UVS__MS);

  /* An hour's pause saves up no more than the burst. */
  for (int i = 0; i < 3; i++)
    uvs__rate_count(&rate, now + 3600000 * UVS__MS, false);
  REQUIRE_EQ(uvs__rate_next(&rate), now + 3600100 * UVS__MS);
}

TEST(a_timer_of_whole_milliseconds_reaches_a_higher_rate) {
  uvs__rate_t rate = uvs__rate_of(10000, 1);
  int starts = 0;

  for (uint64_t now = 0; now <= 1000 * UVS__MS; now += UVS__MS) {
    for (; uvs__rate_next(&rate) <= now; starts++)
      uvs__rate_count(&rate, now, starts > 0);
  }
  REQUIRE_EQ(starts, 10001);
}

/* Also while the executor closes, or its scheduler. */
TEST_EACH(no_task_starts_before_the_rate_allows, 3) {
  probe_t probes[12] = {0};
  uint64_t begin = uv_hrtime();

  start((uvs_options_t){.threads = 2},
        (uvs_limit_options_t){.concurrency = 1, .per_second = 200, .burst = 2});
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_submit(limited, &probes[i]));
  if (_i == 0) {
    RUN_UNTIL(probes[11].dones);
    REQUIRE_EQ(fixture_stats().enqueued, 12);
  } else if (_i == 1) {
    fixture_close(UVS_FOREVER);
    RUN_UNTIL(fx.closed);
  }
  finish();

  for (int i = 1; i < COUNT_OF(probes); i++) {
    REQUIRE_OK(probes[i].status);
    REQUIRE(probes[i].work.time >= begin + (uint64_t) (i - 1) * 5 * NS_PER_MS);
  }
}

static int yield_often(uvs_task_t* task) {
  uv_sleep(1); /* so that each yield goes through the queue */
  return ++((probe_t*) task)->works < 100 ? UVS_YIELD : 0;
}

/* At one a second, they would outlast the test's deadline. */
TEST(a_yield_or_a_done_is_no_start) {
  static probe_t probes[100];

  start((uvs_options_t){.threads = 2},
        (uvs_limit_options_t){.name = "slow", .per_second = 1});
  REQUIRE_OK(uvs_submit(limited, &probes[0].task, yield_often, probe_done));
  for (int i = 1; i < COUNT_OF(probes); i++) {
    probes[i].task.reply_to = limited;
    REQUIRE_OK(probe_submit(fx.pool, &probes[i]));
  }
  for (int i = 0; i < COUNT_OF(probes); i++)
    RUN_UNTIL(probes[i].dones);
  REQUIRE_EQ(metric("scheduler.executor.started", "slow"), 1);
  finish();
}

TEST(each_continuation_of_a_chain_is_a_start) {
  pair_t pair = pair_create();
  uvs_future_t* last = pair.future;
  probe_t probe = {0};

  start((uvs_options_t){.threads = 1}, (uvs_limit_options_t){.name = "chain"});
  uvs_future_retain(last);
  for (int i = 0; i < 10; i++) {
    uvs_future_t* source = last;

    REQUIRE_OK(uvs_future_then(&last, source, limited, probe_continue, &probe));
    uvs_future_release(source);
  }
  pair_settle(pair, 0);
  REQUIRE_OK(outcome_of(last));
  REQUIRE_EQ(metric("scheduler.executor.started", "chain"), 10);
  pair_release(pair);
  finish();
}

TEST(an_abort_cancels_the_tasks_and_lifts_the_rate_for_the_posts) {
  static probe_t posts[100];
  probe_t task = {0};

  start((uvs_options_t){.threads = 1}, (uvs_limit_options_t){.per_second = 1});
  for (int i = 0; i < COUNT_OF(posts); i++)
    REQUIRE_OK(probe_post(limited, &posts[i]));
  REQUIRE_OK(probe_submit(limited, &task));
  WAIT_UNTIL(posts[0].works);
  fixture_close(0);
  finish();
  REQUIRE_EQ(posts[99].works, 1);
  REQUIRE_EQ(task.status, UV_ECANCELED);
}

static void never_work(uv_work_t* req) {
  (void) req;
  REQUIRE(0);
}

TEST_EACH(its_own_bound_refuses_whatever_the_policy, 5) {
  probe_t probes[3] = {0};
  probe_t timer = {0};
  probe_t then = {0};
  pair_t pair = pair_create();
  uv_work_t req;

  start((uvs_options_t){.threads = 1, .full_policy = _i},
        (uvs_limit_options_t){.name = "small", .queue_capacity = 2});
  block_threads(1);
  REQUIRE_OK(probe_submit(limited, &probes[0]));
  REQUIRE_OK(probe_post(limited, &probes[1]));
  REQUIRE_EQ(probe_post(limited, &probes[2]), UV_EAGAIN);
  REQUIRE_EQ(probe_submit(limited, &probes[2]), UV_EAGAIN);
  REQUIRE_EQ(uvs_queue_work(limited, fx.loop, &req, never_work, NULL),
             UV_EAGAIN);
  REQUIRE_EQ(metric("scheduler.executor.rejected", "small"), 3);
  REQUIRE_EQ(metric("scheduler.executor.queue.depth", "small"), 2);
  REQUIRE_EQ(fixture_stats().rejected, 3);

  REQUIRE_OK(uvs_cancel(&probes[0].task));
  REQUIRE_OK(probe_submit(limited, &probes[2]));
  REQUIRE_OK(probe_schedule(limited, &timer, 0));
  pair_settle(pair, 0);
  probe_then(pair.future, limited, &then);
  unblock_threads();
  RUN_UNTIL(probes[2].dones && timer.dones && then.dones);
  pair_release(pair);
  finish();
}

TEST_EACH(a_task_that_the_scheduler_turns_away_gives_its_place_back, 2) {
  probe_t filler = {0};
  probe_t probe = {0};

  start((uvs_options_t){.threads = 1,
                        .queue_capacity = 1,
                        .full_policy = _i ? UVS_FULL_DISCARD : UVS_FULL_REJECT},
        (uvs_limit_options_t){.queue_capacity = 1});
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &filler));
  REQUIRE_EQ(probe_submit(limited, &probe), _i ? 0 : UV_EAGAIN);
  unblock_threads();
  RUN_UNTIL(filler.works && probe.dones == _i);
  require_serving(limited);
  finish();
}

static atomic_int requests_running;
static atomic_int requests_ended;

static void counted_work(uv_work_t* req) {
  REQUIRE(++requests_running <= 2);
  latch_wait(req->data);
  requests_running--;
}

static void count_request(uv_work_t* req, int status) {
  (void) req;
  REQUIRE(status == 0 || status == UV_ECANCELED);
  requests_ended++;
}

TEST(it_serves_libuvs_requests) {
  uv_work_t reqs[8];
  latch_t gate = {0};

  start((uvs_options_t){.threads = 4}, (uvs_limit_options_t){.concurrency = 2});
  for (int i = 0; i < COUNT_OF(reqs); i++) {
    reqs[i].data = &gate;
    REQUIRE_OK(uvs_queue_work(
        limited, fx.loop, &reqs[i], counted_work, count_request));
  }
  WAIT_UNTIL(requests_running == 2);
  REQUIRE_OK(uvs_cancel_req((uv_req_t*) &reqs[2]));
  RUN_UNTIL(requests_ended == 1);
  latch_open(&gate);
  RUN_UNTIL(requests_ended == COUNT_OF(reqs));
  finish();
}

static void count_read(uv_fs_t* req) {
  REQUIRE_EQ(req->result, 1);
  uv_fs_req_cleanup(req);
  requests_ended++;
}

TEST(it_holds_file_twins_to_its_concurrency) {
  enum { READS = 5 };
  uv_file pipes[READS][2];
  uv_fs_t reqs[READS];
  char bytes[READS];

  start((uvs_options_t){.threads = 4},
        (uvs_limit_options_t){.name = "disk", .concurrency = 2});
  for (int i = 0; i < READS; i++) {
    uv_buf_t buf = uv_buf_init(&bytes[i], 1);

    REQUIRE_OK(uv_pipe(pipes[i], 0, 0));
    REQUIRE_OK(uvs_fs_read(
        limited, fx.loop, &reqs[i], pipes[i][0], &buf, 1, -1, count_read));
  }

  /* The first two block, and the rest could end at once. */
  for (int i = 2; i < READS; i++)
    file_write(pipes[i][1], "x", 1);
  WAIT_UNTIL(metric("scheduler.executor.started", "disk") >= 2);
  run_host_for(20);
  REQUIRE_EQ(metric("scheduler.executor.started", "disk"), 2);
  REQUIRE_EQ(requests_ended, 0);

  file_write(pipes[0][1], "x", 1);
  RUN_UNTIL(requests_ended == READS - 1);
  file_write(pipes[1][1], "x", 1);
  RUN_UNTIL(requests_ended == READS);
  for (int i = 0; i < READS; i++) {
    file_close(pipes[i][0]);
    file_close(pipes[i][1]);
  }
  finish();
}

TEST_EACH(a_task_whose_thread_dies_gives_its_place_back, WAYS_TO_DIE) {
  choose_death(_i);
  start((uvs_options_t){.threads = 1}, (uvs_limit_options_t){.concurrency = 1});
  kill_thread_of(limited);
  require_serving(limited);
  finish();
}

TEST(with_no_thread_left_what_the_rate_held_back_is_answered) {
  static probe_t probes[100];

  start((uvs_options_t){.threads = 1, .restart_policy = UVS_RESTART_NEVER},
        (uvs_limit_options_t){.per_second = 1});
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_submit(limited, &probes[i]));
  kill_thread_of(fx.pool);
  RUN_UNTIL(probes[99].dones);
  REQUIRE_EQ(probes[99].status, UV_ESRCH);
  finish();
}

static void stick(uvs_task_t* task) {
  (void) task;
  get_stuck();
}

TEST(a_scheduler_can_give_up_on_one_of_its_tasks) {
  static uvs_task_t tasks[3];
  uvs_limit_options_t limits = {.concurrency = 1, .per_second = 1};

  abandon_start();
  REQUIRE_OK(uvs_limited_create(&limited, fx.sched, &limits));
  for (int i = 0; i < COUNT_OF(tasks); i++)
    REQUIRE_OK(uvs_post(limited, &tasks[i], stick));
  abandon_finish();
}

TEST(executors_of_one_name_share_metrics_until_the_last_closes) {
  char name[] = "disk \"a\"\n";
  uvs_limit_options_t limits = {.name = name, .concurrency = 1};
  latch_t gate = {0};
  probe_t probes[4] = {{.gate = &gate}, {.gate = &gate}};
  uvs_executor_t* twin;
  uv_buf_t text;

  start((uvs_options_t){.name = "s", .threads = 2}, limits);
  REQUIRE_OK(uvs_limited_create(&twin, fx.sched, &limits));
  name[0] = 'r';
  for (int i = 0; i < 4; i++)
    REQUIRE_OK(probe_post(i % 2 ? limited : twin, &probes[i]));
  WAIT_UNTIL(probes[0].works && probes[1].works);

  REQUIRE_EQ(metric("scheduler.executor.active", "disk \"a\"\n"), 2);
  REQUIRE_OK(uvs_metrics_prometheus(fx.sched, &text));
  REQUIRE(strstr(text.base,
                 "\nscheduler_executor_queue_depth{scheduler=\"s\","
                 "executor=\"disk \\\"a\\\"\\n\"} 2\n"));
  uvs_free(text.base);

  latch_open(&gate);
  REQUIRE_OK(uvs_executor_close(twin, NULL, NULL));
  WAIT_UNTIL(metric("scheduler.executor.started", "disk \"a\"\n") == 4);
  REQUIRE_OK(uvs_executor_close(limited, NULL, NULL));
  WAIT_UNTIL(metric("scheduler.executor.started", "disk \"a\"\n") == -1);
  fixture_finish();
}

static int take_and_fail(uvs_cycle_t* cycle, void* data) {
  uvs_item_t* item;

  (void) data;
  uvs_cycle_take(cycle, &item, 1);
  return UV_EIO;
}

static void ignore_item(uvs_item_t* item, int status, void* data) {
  (void) item;
  (void) status;
  (void) data;
}

TEST(a_named_service_is_in_the_metrics_with_its_backlog) {
  uvs_service_options_t options = {.name = "mail",
                                   .queue_capacity = 2,
                                   .backoff_ms = UVS_OFF,
                                   .cycle = take_and_fail,
                                   .on_drop = ignore_item};
  uvs_item_t items[3] = {0};
  uvs_service_t* service;

  fixture_start((uvs_options_t){.threads = 1});
  options.executor = fx.pool;
  REQUIRE_OK(uvs_service_create(&service, &options));
  for (int i = 0; i < 3; i++)
    REQUIRE_EQ(uvs_service_push(service, &items[i]), i < 2 ? 0 : UV_EAGAIN);
  REQUIRE_EQ(metric("scheduler.service.queue.depth", "mail"), 2);
  REQUIRE_EQ(metric("scheduler.service.rejected", "mail"), 1);

  REQUIRE_OK(uvs_service_start(service));
  WAIT_UNTIL(metric("scheduler.service.errors", "mail") == 2);
  REQUIRE_EQ(metric("scheduler.service.cycles", "mail"), 2);
  REQUIRE_EQ(metric("scheduler.service.queue.depth", "mail"), 0);
  uvs_service_destroy(service);
  WAIT_UNTIL(metric("scheduler.service.cycles", "mail") == -1);
  fixture_finish();
}

TEST(bad_options_are_refused_by_name) {
  const struct {
    uvs_limit_options_t options;
    const char* message;
  } cases[] = {{{.name = ""}, "name is empty"},
               {{.concurrency = -1}, "concurrency is -1"},
               {{.per_second = -1}, "per_second is -1"},
               {{.burst = -1}, "burst is -1"},
               {{.queue_capacity = -2}, "queue_capacity is -2"},
               {{.reserved[7] = &closes}, "reserved[7]"}};

  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < COUNT_OF(cases); i++) {
    REQUIRE_EQ(uvs_limited_create(&limited, fx.sched, &cases[i].options),
               UV_EINVAL);
    REQUIRE(strstr(recorded(UVS_EVENT_BAD_OPTION).message, cases[i].message));
  }
  REQUIRE_EQ(uvs_limited_create(NULL, fx.sched, NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_limited_create(&limited, NULL, NULL), UV_EINVAL);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(uvs_limited_create(&limited, fx.sched, NULL), UV_ESHUTDOWN);
  fixture_finish();
}

SKIP(the_deaths_by_a_cancel, HAS_CANCEL)
