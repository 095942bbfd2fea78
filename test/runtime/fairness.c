/* No stream of tasks starves a loop's timers and sockets, or other tasks. Each
 * stream ends only once all three have had their turn. */
#include "support/fixture.h"

enum { FLOOD = 256, WARM_UP = 1000 };

static uv_timer_t timer;
static uv_poll_t reader;
static uv_os_sock_t sockets[2];
static probe_t other;
static atomic_int timer_fired;
static atomic_int was_read;
static atomic_int turns;

static uvs_executor_t* executor;
static uint64_t start;

static void on_timer(uv_timer_t* handle) {
  uv_close((uv_handle_t*) handle, NULL);
  timer_fired = 1;
}

static void on_readable(uv_poll_t* handle, int status, int events) {
  REQUIRE(status == 0 && events == UV_READABLE);
  uv_close((uv_handle_t*) handle, NULL);
  was_read = 1;
}

/* They arrive once the stream is in full flow. */
static void start_competitors(void) {
  uv_loop_t* loop = executor == fx.host ? fx.loop : uvs_current_loop();

  REQUIRE_OK(uv_timer_init(loop, &timer));
  REQUIRE_OK(uv_timer_start(&timer, on_timer, 2, 0));
  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, sockets, 0, 0));
  REQUIRE_OK(uv_poll_init_socket(loop, &reader, sockets[0]));
  REQUIRE_OK(uv_poll_start(&reader, UV_READABLE, on_readable));
  socket_write(sockets[1], "x", 1);
  REQUIRE_OK(probe_post(executor, &other));
}

static int all_had_a_turn(void) {
  return timer_fired && was_read && other.works;
}

static int keep_going(void) {
  if (++turns == WARM_UP)
    start_competitors();
  REQUIRE(ms_since(start) < DEADLINE_MS);
  return !all_had_a_turn();
}

static void begin(int kind) {
  fixture_start((uvs_options_t){.threads = 1});
  executor = executor_of_kind(kind);
  start = uv_hrtime();
}

static void finish(void) {
  RUN_UNTIL(all_had_a_turn());
  fixture_finish();
}

static void repost(uvs_task_t* task) {
  if (keep_going())
    REQUIRE_OK(uvs_post(executor, task, repost));
}

TEST_EACH(a_task_that_posts_itself, 3) {
  uvs_task_t task = {0};

  begin(_i);
  REQUIRE_OK(uvs_post(executor, &task, repost));
  finish();
}

static int yield(uvs_task_t* task) {
  (void) task;
  return keep_going() ? UVS_YIELD : 0;
}

TEST_EACH(a_task_that_yields, 3) {
  probe_t probe = {0};

  begin(_i);
  REQUIRE_OK(uvs_submit(executor, &probe.task, yield, probe_done));
  finish();
  REQUIRE_EQ(probe.dones, 1);
}

static void resubmit(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  if (keep_going())
    REQUIRE_OK(uvs_submit(fx.pool, task, NULL, resubmit));
}

TEST_EACH(a_flood_of_dones, 3) {
  static uvs_task_t tasks[FLOOD];

  begin(_i);
  for (int i = 0; i < FLOOD; i++) {
    tasks[i].reply_to = executor;
    REQUIRE_OK(uvs_submit(fx.pool, &tasks[i], NULL, resubmit));
  }
  finish();
}

/* The host may spin for a reply that it is owed, but not for ever. */
TEST(back_to_back_round_trips) {
  uvs_task_t task = {0};

  begin(KIND_HOST);
  REQUIRE_OK(uvs_submit(fx.pool, &task, NULL, resubmit));
  finish();
}

/* The next two leave the thread no job, so it goes back to uv_run() each time.
 * From libuv 1.45, that begins with the timers, and may end before it polls. */

static int keep_polling(void) {
  REQUIRE(was_read || turns < WARM_UP + 5);
  return keep_going();
}

static void reschedule(uvs_task_t* task, int status) {
  if (keep_polling()) {
    REQUIRE_OK(status);
    REQUIRE_OK(uvs_schedule(executor, task, NULL, reschedule, 0));
  }
}

TEST_EACH(a_timer_with_no_delay_that_sets_itself, 3) {
  uvs_task_t task = {0};

  begin(_i);
  task.reply_to = executor;
  REQUIRE_OK(uvs_schedule(executor, &task, NULL, reschedule, 0));
  finish();
}

static uv_timer_t relay;

static void restart_relay(uvs_task_t* task);

static void post_from_relay(uv_timer_t* handle) {
  REQUIRE_OK(uvs_post(executor, handle->data, restart_relay));
}

static void restart_relay(uvs_task_t* task) {
  if (turns == 0)
    REQUIRE_OK(uv_timer_init(uvs_current_loop(), &relay));
  relay.data = task;
  if (keep_polling())
    REQUIRE_OK(uv_timer_start(&relay, post_from_relay, 0, 0));
  else
    uv_close((uv_handle_t*) &relay, NULL);
}

TEST_EACH(a_task_and_a_libuv_timer_that_start_each_other, 2) {
  uvs_task_t task = {0};

  begin(_i);
  REQUIRE_OK(uvs_post(executor, &task, restart_relay));
  finish();
}

static void repost_until_other_ran(uvs_task_t* task) {
  turns++;
  if (!other.works)
    REQUIRE_OK(uvs_post(uvs_current(), task, repost_until_other_ran));
}

TEST_EACH(the_pool_and_a_worker_share_their_thread, 2) {
  uvs_task_t task = {0};

  begin(_i);
  REQUIRE_OK(uvs_post(executor, &task, repost_until_other_ran));
  WAIT_UNTIL(turns > 1000);
  REQUIRE_OK(probe_post(executor_of_kind(!_i), &other));
  WAIT_UNTIL(other.works == 1);
  fixture_finish();
}
