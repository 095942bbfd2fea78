#include "support/fixture.h"

enum { MAX_BLOCKERS = 16 };

fixture_t fx;

static uv_loop_t host_loop;
static uv_timer_t tick;

static uvs_task_t blockers[MAX_BLOCKERS];
static atomic_int blocked;
static atomic_int blocking;

void fixture_start_loop(void) {
  fx = (fixture_t){.loop = &host_loop};
  REQUIRE_OK(uv_loop_init(fx.loop));
  REQUIRE_OK(uv_timer_init(fx.loop, &tick));
}

void fixture_start(uvs_options_t options) {
  fixture_start_loop();
  options.host = fx.loop;
  if (options.threads > 1 || options.max_threads > 1)
    options.flags |= UVS_BLOCKING;
  if (options.on_event == NULL)
    options.on_event = record_event;
  REQUIRE_OK(uvs_sched_create(&fx.sched, &options));
  fx.pool = uvs_pool(fx.sched);
  fx.host = uvs_host(fx.sched);
}

static void on_closed(void* arg, int status) {
  (void) arg;
  fx.closed++;
  fx.close_status = status;
}

void fixture_close(uint64_t grace_ms) {
  fx.closing = 1;
  REQUIRE_OK(uvs_sched_close(fx.sched, grace_ms, on_closed, NULL));
}

void fixture_finish(void) {
  unblock_threads();
  if (fx.sched != NULL && !fx.closing)
    fixture_close(UVS_FOREVER);
  uv_close((uv_handle_t*) &tick, NULL);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(fx.closed, fx.closing);
  REQUIRE_OK(fx.close_status);
  REQUIRE_OK(uv_loop_close(fx.loop));
  /* A pointer left here would hide a leaked scheduler from LeakSanitizer. */
  fx = (fixture_t){0};
}

uvs_stats_t fixture_stats(void) {
  uvs_stats_t stats;

  uvs_sched_stats(fx.sched, &stats);
  return stats;
}

void advance(uint64_t ms) {
  REQUIRE_OK(uvs_sched_advance(fx.sched, ms));
}

uvs_executor_t* executor_of_kind(int kind) {
  if (kind == KIND_WORKER)
    return uvs_worker(fx.sched, 0);
  return kind == KIND_POOL ? fx.pool : fx.host;
}

static void on_tick(uv_timer_t* timer) {
  (void) timer;
}

/* The tick repeats because UV_RUN_ONCE may run a timer and then block. */
void run_host_once(void) {
  REQUIRE_OK(uv_timer_start(&tick, on_tick, 1, 1));
  uv_run(fx.loop, UV_RUN_ONCE);
  REQUIRE_OK(uv_timer_stop(&tick));
}

void run_host_for(uint64_t ms) {
  uint64_t start = uv_hrtime();

  RUN_UNTIL(ms_since(start) >= ms);
}

static void block(uvs_task_t* task) {
  (void) task;
  blocked++;
  WAIT_UNTIL(!blocking);
  blocked--;
}

void block_threads(int count) {
  REQUIRE(count <= MAX_BLOCKERS && !blocking);
  blocking = 1;
  /* One at a time, to fit in the smallest queue. */
  for (int i = 0; i < count; i++) {
    REQUIRE_OK(
        uvs_post(uvs_worker(fx.sched, (uint64_t) i), &blockers[i], block));
    WAIT_UNTIL(blocked == i + 1);
  }
}

void unblock_threads(void) {
  blocking = 0;
  WAIT_UNTIL(blocked == 0);
}
