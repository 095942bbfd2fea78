/* Slots whose thread is not replaced, and a pool with no thread left. */
#include "support/deaths.h"
#include "support/kinds.h"

static latch_t gate;
static probe_t fatal = {.gate = &gate};

/* Worker 0 dies when the gate opens. */
static void start_doomed(uvs_options_t options) {
  options.restart_policy = UVS_RESTART_NEVER;
  fixture_start(options);
  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, 0), &fatal.task, deadly_work, probe_done));
  WAIT_UNTIL(fatal.works == 1);
}

static void require_failed(const probe_t* probe) {
  RUN_UNTIL(probe->dones == 1);
  REQUIRE_EQ(probe->status, UV_ESRCH);
  REQUIRE_EQ(probe->works, 0);
}

/* `heir` is the index of the thread that is left, or -1 for the host. */
static void check_backlog(uvs_executor_t* executor, int heir) {
  probe_t posts[4] = {0};
  probe_t task = {0};
  probe_t urgent = {.task.priority = UVS_PRIORITY_HIGH};
  probe_t timer = {0};
  probe_t early_reply = {.task.reply_to = executor};
  probe_t late_reply = {.task.reply_to = executor};
  probe_t refused = {0};

  REQUIRE_OK(probe_submit(executor, &task));
  REQUIRE_OK(probe_submit(executor, &urgent));
  REQUIRE_OK(probe_schedule(executor, &timer, 3600000));
  for (int i = 0; i < COUNT_OF(posts); i++)
    REQUIRE_OK(probe_post(executor, &posts[i]));
  REQUIRE_OK(probe_submit(fx.host, &early_reply));
  REQUIRE_OK(probe_schedule(fx.host, &late_reply, 3600000));
  RUN_UNTIL(early_reply.works == 1);
  latch_open(&gate);

  require_failed(&task);
  require_failed(&urgent);
  require_failed(&timer);
  for (int i = 0; i < COUNT_OF(posts); i++) {
    RUN_UNTIL(posts[i].works == 1);
    REQUIRE_EQ(posts[i].work.index, heir);
    REQUIRE(i == 0 || posts[i].work.order > posts[i - 1].work.order);
  }

  REQUIRE_OK(uvs_reschedule(&late_reply.task, 0));
  RUN_UNTIL(early_reply.dones == 1 && late_reply.dones == 1);
  REQUIRE_OK(late_reply.status);
  REQUIRE_EQ(early_reply.done.index, heir);
  REQUIRE_EQ(late_reply.done.index, heir);

  REQUIRE_EQ(probe_post(executor, &refused), UV_ESRCH);
  REQUIRE_EQ(probe_submit(executor, &refused), UV_ESRCH);
  REQUIRE_EQ(probe_schedule(executor, &refused, 1), UV_ESRCH);
  refused.task.reply_to = executor;
  REQUIRE_EQ(probe_submit(fx.host, &refused), UV_ESRCH);
  require_drained();
}

TEST(tasks_fail_and_another_thread_runs_the_posts_and_dones) {
  start_doomed((uvs_options_t){.threads = 2});
  check_backlog(uvs_worker(fx.sched, 0), 1);
  require_serving(fx.pool);
  fixture_finish();
}

static uv_work_t request;
static atomic_int answers;
static atomic_int has_ended;

static void wait_at_gate(uv_work_t* req) {
  (void) req;
  latch_wait(&gate);
}

static void note_end(void* unused) {
  (void) unused;
  has_ended = 1;
}

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void use_the_requests_loop(uv_work_t* req, int status) {
  REQUIRE_OK(status);
  REQUIRE(req->loop->data == &answers);
  REQUIRE_EQ(uvs_queue_work(fx.host, req->loop, req, do_nothing, NULL),
             UV_EINVAL);
  answers++;
}

static int make_request_and_die(uvs_task_t* task) {
  uv_loop_t* loop = uvs_current_loop();

  (void) task;
  at_thread_exit(note_end, NULL);
  loop->data = &answers;
  REQUIRE_OK(uvs_queue_work(uvs_worker(fx.sched, 1),
                            loop,
                            &request,
                            wait_at_gate,
                            use_the_requests_loop));
  die();
}

TEST(the_loop_of_an_open_request_stays_valid) {
  probe_t task = {0};

  fixture_start(
      (uvs_options_t){.threads = 2, .restart_policy = UVS_RESTART_NEVER});
  REQUIRE_OK(uvs_submit(
      uvs_worker(fx.sched, 0), &task.task, make_request_and_die, probe_done));
  RUN_UNTIL(task.dones == 1);
  WAIT_UNTIL(has_ended);
  latch_open(&gate);
  RUN_UNTIL(answers == 1);
  fixture_finish();
}

TEST_EACH(with_no_thread_left_the_host_runs_them, PRIVATE_KINDS) {
  start_doomed((uvs_options_t){.threads = 1});
  check_backlog(kind_open(_i), -1);
  REQUIRE_EQ(fixture_stats().threads, 0);
  kind_finish();
}

TEST(the_pool_turns_to_an_extra_thread) {
  start_doomed((uvs_options_t){
      .threads = 1, .max_threads = 2, .flags = UVS_GROW_WHEN_FULL});
  latch_open(&gate);
  RUN_UNTIL(fatal.dones == 1);
  require_serving(fx.pool);
  fixture_finish();
}

static void submit_blocking(void* probe) {
  REQUIRE_OK(probe_submit(fx.pool, probe));
}

TEST(a_blocked_producer_and_a_room_waiter_are_not_stranded) {
  probe_t filler = {0};
  probe_t blocked = {0};
  probe_t waiter = {0};
  uv_thread_t producer;

  start_doomed((uvs_options_t){.threads = 1, .queue_capacity = 1});
  REQUIRE_OK(probe_submit(fx.pool, &filler));
  REQUIRE_OK(uvs_when_room(fx.sched, &waiter.task, probe_done));
  producer = thread_start(submit_blocking, &blocked);
  WAIT_UNTIL(fixture_stats().queue_full == 1);
  latch_open(&gate);

  thread_join(producer);
  require_failed(&filler);
  require_failed(&blocked);
  RUN_UNTIL(waiter.dones == 1);
  fixture_finish();
}

TEST(a_wait_on_the_host_says_that_the_host_has_the_posts) {
  probe_t post = {0};

  start_doomed((uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_post(fx.pool, &post));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  latch_open(&gate);
  REQUIRE_EQ(uvs_sched_wait(fx.sched, DEADLINE_MS), UV_EBUSY);
  fixture_finish();
  REQUIRE_EQ(post.works, 1);
}

static void keep_postponing(void* timer) {
  uint64_t delay_ms = 3600000;

  latch_open(&gate);
  while (fixture_stats().threads_degraded == 0)
    for (int i = 0; i < 1000; i++)
      uvs_reschedule(timer, delay_ms++);
}

TEST_EACH(a_timer_that_is_being_moved_fails_too, PRIVATE_KINDS) {
  for (int round = 0; round < 20; round++) {
    probe_t timer = {0};

    gate.open = 0;
    fatal.works = 0;
    start_doomed((uvs_options_t){.threads = 1});
    REQUIRE_OK(probe_schedule(kind_open(_i), &timer, 3600000));
    keep_postponing(&timer);
    require_failed(&timer);
    kind_finish();
  }
}
