/* uvs_when_room(). */
#include "support/fixture.h"

enum { CAPACITY = 8 };

static probe_t queued[CAPACITY];
static probe_t waiter;

static int wait_for_room(probe_t* probe) {
  return uvs_when_room(fx.sched, &probe->task, probe_done);
}

static void start_full(void) {
  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = CAPACITY});
  block_threads(1);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK(probe_submit(fx.pool, &queued[i]));
}

TEST_EACH(with_room_done_comes_soon_but_not_inside_the_call, 2) {
  fixture_start((uvs_options_t){.queue_capacity = _i ? UVS_OFF : 1});
  REQUIRE_OK(wait_for_room(&waiter));
  REQUIRE_EQ(waiter.dones, 0);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE(waiter.dones == 1 && waiter.status == 0);
  REQUIRE(on_this_thread(&waiter.done));
  REQUIRE_EQ(fixture_stats().enqueued + fixture_stats().executed, 0);
  fixture_finish();
}

TEST(done_comes_at_exactly_half_full) {
  start_full();
  REQUIRE_OK(wait_for_room(&waiter));
  for (int i = 0; i < CAPACITY / 2; i++) {
    run_host_for(5);
    REQUIRE_EQ(waiter.dones, 0);
    REQUIRE_OK(uvs_cancel(&queued[i].task));
  }
  RUN_UNTIL(waiter.dones == 1);
  REQUIRE_OK(waiter.status);
  fixture_finish();
}

TEST(waiters_are_served_in_order_and_reserve_nothing) {
  static probe_t waiters[3 * CAPACITY];

  start_full();
  for (int i = 0; i < COUNT_OF(waiters); i++)
    REQUIRE_OK(wait_for_room(&waiters[i]));
  REQUIRE_EQ(fixture_stats().queue_depth, CAPACITY);
  unblock_threads();
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  for (int i = 1; i < COUNT_OF(waiters); i++)
    REQUIRE(waiters[i].done.order > waiters[i - 1].done.order);

  block_threads(1);
  for (int i = 0; i < CAPACITY; i++)
    REQUIRE_OK(probe_submit(fx.pool, &queued[i]));
  fixture_finish();
}

TEST(done_follows_reply_to) {
  start_full();
  waiter.task.reply_to = uvs_worker(fx.sched, 0);
  REQUIRE_OK(wait_for_room(&waiter));
  unblock_threads();
  WAIT_UNTIL(waiter.dones == 1);
  REQUIRE(waiter.done.executor == uvs_worker(fx.sched, 0));
  fixture_finish();
}

TEST(a_waiter_can_be_cancelled) {
  start_full();
  REQUIRE_OK(wait_for_room(&waiter));
  REQUIRE_EQ(wait_for_room(&waiter), UV_EBUSY);
  REQUIRE_OK(uvs_cancel(&waiter.task));
  RUN_UNTIL(waiter.dones == 1);
  REQUIRE_EQ(waiter.status, UV_ECANCELED);
  REQUIRE_EQ(fixture_stats().cancelled, 0);
  fixture_finish();
  REQUIRE_EQ(waiter.dones, 1);
}

TEST(shutdown_cancels_waiters_and_refuses_new_ones) {
  start_full();
  REQUIRE_OK(wait_for_room(&waiter));
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  RUN_UNTIL(waiter.dones == 1);
  REQUIRE_EQ(waiter.status, UV_ECANCELED);
  REQUIRE_EQ(wait_for_room(&waiter), UV_ESHUTDOWN);
  fixture_finish();
}

TEST(bad_arguments) {
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(uvs_when_room(NULL, &waiter.task, probe_done), UV_EINVAL);
  REQUIRE_EQ(uvs_when_room(fx.sched, NULL, probe_done), UV_EINVAL);
  REQUIRE_EQ(uvs_when_room(fx.sched, &waiter.task, NULL), UV_EINVAL);
  fixture_finish();
}

static probe_t stream[3000];
static int sent;

static void pump(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  for (; sent < COUNT_OF(stream); sent++) {
    int err = probe_post(fx.pool, &stream[sent]);

    if (err != 0) {
      REQUIRE_EQ(err, UV_EAGAIN);
      REQUIRE_OK(uvs_when_room(fx.sched, task, pump));
      return;
    }
  }
}

/* The queue often drains between the refusal and uvs_when_room(). */
TEST_EACH(a_loop_can_push_a_long_stream_through_a_small_queue, 2) {
  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = _i ? 16 : 1});
  pump(&waiter.task, 0);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  fixture_finish();
  for (int i = 0; i < COUNT_OF(stream); i++)
    REQUIRE_EQ(stream[i].works, 1);
}
