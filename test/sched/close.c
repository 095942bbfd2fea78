/* uvs_sched_close(), and what keeps a scheduler or its host alive. */
#include <stdlib.h>

#include "support/fixture.h"

TEST_EACH(an_unused_scheduler_closes, 2) {
  fixture_start((uvs_options_t){.flags = _i ? UVS_LAZY_START : 0});
  fixture_close(UVS_FOREVER);
  REQUIRE_EQ(fx.closed, 0);
  fixture_finish();
}

static void on_closed(void* probe, int status) {
  probe_done(probe, status);
}

TEST(close_never_blocks_and_its_callback_comes_last) {
  probe_t probes[30] = {0};
  probe_t closed = {0};
  uvs_sched_t* sched;
  latch_t gate = {0};

  fixture_start_loop();
  REQUIRE_OK(uvs_sched_create(&sched, &(uvs_options_t){.host = fx.loop}));
  for (int i = 0; i < COUNT_OF(probes); i++) {
    probes[i].gate = &gate;
    probes[i].task.reply_to = i % 2 ? uvs_pool(sched) : NULL;
    REQUIRE_OK(probe_submit(uvs_pool(sched), &probes[i]));
  }
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, on_closed, &closed));
  REQUIRE_EQ(uvs_sched_close(sched, 0, on_closed, &closed), UV_EALREADY);
  run_host_for(20);
  REQUIRE_EQ(closed.dones, 0);
  latch_open(&gate);
  fixture_finish();

  REQUIRE(closed.dones == 1 && closed.status == 0 &&
          on_this_thread(&closed.done));
  for (int i = 0; i < COUNT_OF(probes); i++) {
    REQUIRE(probes[i].dones == 1 && probes[i].status == 0);
    REQUIRE(probes[i].done.order < closed.done.order);
  }
}

static void require_no_handle(void* loop, int status) {
  REQUIRE_OK(status);
  REQUIRE_EQ(count_handles(loop), 0);
  ((uv_loop_t*) loop)->data = loop;
}

TEST(the_handles_are_closed_before_the_callback) {
  uv_loop_t* loop = uv_default_loop();
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_sched_create(&sched, NULL));
  REQUIRE_OK(uvs_sched_close(sched, 60000, require_no_handle, loop));
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
  REQUIRE(loop->data == loop);
  REQUIRE_OK(uv_loop_close(loop));
}

TEST_EACH(close_aborts_after_the_grace, 2) {
  probe_t running = {.until_cancelled = 1};
  probe_t waiting = {0};

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(probe_submit(fx.pool, &running));
  REQUIRE_OK(probe_submit(fx.pool, &waiting));
  WAIT_UNTIL(running.works == 1);
  fixture_close(_i ? 20 : 0);
  fixture_finish();
  REQUIRE(running.dones == 1 && running.status == 0);
  REQUIRE(waiting.works == 0 && waiting.status == UV_ECANCELED);
}

TEST(the_longest_finite_grace_does_not_wrap_around) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  fixture_close(UVS_FOREVER - 1);
  run_host_for(20);
  fixture_finish();
  REQUIRE(probe.works == 1 && probe.status == 0);
}

static void close_off_the_host(void* arg) {
  (void) arg;
  REQUIRE_EQ(uvs_sched_close(fx.sched, 0, NULL, NULL), UV_EINVAL);
}

static int close_from_work(uvs_task_t* task) {
  close_off_the_host(task);
  return 0;
}

TEST(only_the_host_thread_may_close_and_none_may_destroy) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  run_on_plain_thread(close_off_the_host, NULL);
  REQUIRE_OK(uvs_submit(fx.pool, &probe.task, close_from_work, probe_done));
  REQUIRE_EQ(uvs_sched_destroy(fx.sched, 0), UV_EINVAL);
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(fixture_stats().state, UVS_STATE_RUNNING);
  fixture_finish();
}

static void free_and_close(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  free(task);
  fixture_close(UVS_FOREVER);
}

static void submit_closer(void* executor) {
  REQUIRE_OK(uvs_submit(
      executor, calloc(1, sizeof(uvs_task_t)), NULL, free_and_close));
}

TEST_EACH(done_may_close, 3) {
  fixture_start((uvs_options_t){0});
  submit_closer(executor_of_kind(_i));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(fx.closed, 1);
  fixture_finish();
}

/* The submitter holds no reference, and is joined only after the scheduler is
 * freed and the loop closed. */
TEST_EACH(done_may_close_before_the_submit_call_returns, 3) {
  for (int round = 0; round < 150; round++) {
    uv_thread_t submitter;

    fixture_start((uvs_options_t){.threads = 1});
    submitter = thread_start(submit_closer, executor_of_kind(_i));
    RUN_UNTIL(fx.closed);
    fixture_finish();
    thread_join(submitter);
  }
}

TEST(a_retained_scheduler_refuses_work_after_close) {
  probe_t probe = {0};
  uvs_sched_t* sched;
  uvs_stats_t stats;

  fixture_start((uvs_options_t){0});
  sched = fx.sched;
  uvs_sched_retain(sched);
  uvs_sched_retain(sched);
  fixture_finish();
  uvs_sched_release(sched);

  REQUIRE_EQ(probe_post(uvs_pool(sched), &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_submit(uvs_worker(sched, 1), &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_post(uvs_host(sched), &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_when_room(sched, &probe.task, probe_done), UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_sched_close(sched, 0, NULL, NULL), UV_EALREADY);
  REQUIRE_OK(uvs_sched_wait(sched, 0));
  uvs_sched_stats(sched, &stats);
  REQUIRE_EQ(stats.state, UVS_STATE_TERMINATED);
  REQUIRE_EQ(stats.threads, 0);

  /* Nor can it be promised a reply. */
  fixture_start((uvs_options_t){0});
  probe.task.reply_to = uvs_pool(sched);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_ESHUTDOWN);
  probe.task.reply_to = uvs_host(sched);
  REQUIRE_EQ(probe_submit(fx.pool, &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  fixture_finish();
  uvs_sched_release(sched);
  REQUIRE_EQ(probe.works + probe.dones, 0);
}

TEST(only_hold_host_keeps_an_idle_host_alive) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  REQUIRE(!uv_loop_alive(fx.loop));
  uvs_sched_hold_host(fx.sched, 1);
  uvs_sched_hold_host(fx.sched, 1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE(uv_loop_alive(fx.loop));

  /* It is a switch, and apart from the hold that a submission has. */
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  uvs_sched_hold_host(fx.sched, 0);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(probe.dones, 2);

  /* Close ends it. */
  uvs_sched_hold_host(fx.sched, 1);
  fixture_finish();
}

typedef struct {
  uvs_sched_t* sched;
  uvs_task_t asker;
  probe_t question;
  probe_t closed;
} side_t;

static side_t sides[2];
static atomic_int asked;
static latch_t answer;

static void ask_other_side(uvs_task_t* task) {
  side_t* side = task->data;
  side_t* other = &sides[side == &sides[0]];

  REQUIRE_OK(probe_submit(uvs_worker(other->sched, 1), &side->question));
  asked++;
  latch_wait(&answer);
}

TEST_EACH(two_schedulers_that_owe_each_other_replies_both_close, 2) {
  fixture_start_loop();
  for (int i = 0; i < 2; i++)
    REQUIRE_OK(uvs_sched_create(
        &sides[i].sched,
        &(uvs_options_t){
            .host = fx.loop, .threads = 2, .flags = UVS_BLOCKING}));
  for (int i = 0; i < 2; i++) {
    sides[i].asker.data = &sides[i];
    sides[i].question.gate = &answer;
    REQUIRE_OK(uvs_post(
        uvs_worker(sides[i].sched, 0), &sides[i].asker, ask_other_side));
  }
  WAIT_UNTIL(asked == 2);
  for (int i = 0; i < 2; i++)
    REQUIRE_OK(uvs_sched_close(
        sides[i].sched, _i ? 0 : UVS_FOREVER, on_closed, &sides[i].closed));
  run_host_for(10);
  latch_open(&answer);
  fixture_finish();
  for (int i = 0; i < 2; i++) {
    REQUIRE(sides[i].question.dones == 1 && sides[i].question.done.index == 0);
    REQUIRE(sides[i].closed.done.order > sides[i].question.done.order);
  }
}

TEST_EACH(an_aborted_scheduler_stays_for_the_reply_it_awaits, 3) {
  latch_t gate = {0};
  probe_t probe = {.gate = &gate};
  uvs_sched_t* other;

  fixture_start((uvs_options_t){0});
  REQUIRE_OK(uvs_sched_create(&other, &(uvs_options_t){.host = fx.loop}));
  probe.task.reply_to = executor_of_kind(_i);
  REQUIRE_OK(probe_submit(uvs_pool(other), &probe));
  fixture_close(0);
  run_host_for(20);
  REQUIRE_EQ(fx.closed, 0);
  latch_open(&gate);
  RUN_UNTIL(fx.closed);
  REQUIRE(probe.dones == 1 && probe.status == 0);
  REQUIRE_OK(uvs_sched_close(other, UVS_FOREVER, NULL, NULL));
  fixture_finish();
}
