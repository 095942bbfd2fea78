/* uv_walk() shows none of the library's handles, so a program may close and
 * free all that it shows. */
#include <stdlib.h>

#include "support/bare_loop.h"
#include "support/kinds.h"
#include "support/services.h"

static latch_t gate;
static atomic_int closes;
static atomic_int freed;

static void free_handle(uv_handle_t* handle) {
  free(handle);
  freed++;
}

static void close_and_free(uv_handle_t* handle, void* arg) {
  (void) arg;
  if (!uv_is_closing(handle))
    uv_close(handle, free_handle);
}

/* Adds one handle, so that the walk is seen to work. */
static void tear_down(uv_loop_t* loop) {
  uv_timer_t* timer = malloc(sizeof(*timer));

  REQUIRE_OK(uv_timer_init(loop, timer));
  REQUIRE_EQ(count_handles(loop), 1);
  uv_walk(loop, close_and_free, NULL);
}

static void tear_down_current_loop(void* arg) {
  (void) arg;
  tear_down(uvs_current_loop());
}

TEST_EACH(a_host_gets_every_done_and_the_close, 2) {
  uv_loop_t* loop = loop_create();
  uvs_sched_t* sched =
      sched_create_on(loop, (uvs_options_t){.host_timeout_ms = DEADLINE_MS});
  probe_t probes[20] = {{.gate = &gate}};

  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_submit(uvs_pool(sched), &probes[i]));
  if (_i == 0)
    tear_down(loop);
  REQUIRE_OK(uvs_sched_close(sched, DEADLINE_MS, count_close, &closes));
  if (_i == 1)
    tear_down(loop);

  latch_open(&gate);
  REPEAT_UNTIL(uv_loop_close(loop) == 0, uv_run(loop, UV_RUN_ONCE));
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE(probes[i].dones == 1 && probes[i].status == 0);
  REQUIRE_EQ(closes, 1);
  REQUIRE_EQ(freed, 1);
}

TEST(a_timer_on_the_host_still_fires) {
  uv_loop_t* loop = loop_create();
  uvs_sched_t* sched = sched_create_on(loop, (uvs_options_t){0});
  probe_t probe = {0};

  REQUIRE_OK(probe_schedule(uvs_host(sched), &probe, 2));
  tear_down(loop);
  run_to_end(loop);
  REQUIRE(probe.works == 1 && probe.dones == 1);
  sched_finish_on(loop, sched);
}

TEST(a_loop_with_requests_gets_every_after_work) {
  uvs_sched_t* sched = sched_create_on(NULL, (uvs_options_t){0});
  uv_loop_t* loop = loop_create();
  request_t requests[3] = {{.probe.gate = &gate}};

  for (int i = 0; i < COUNT_OF(requests); i++)
    REQUIRE_OK(request_queue(uvs_pool(sched), loop, &requests[i]));
  tear_down(loop);
  latch_open(&gate);
  run_to_end(loop);
  for (int i = 0; i < COUNT_OF(requests); i++)
    REQUIRE_EQ(requests[i].probe.dones, 1);
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(an_attached_loop_gets_its_done_and_closes) {
  uvs_sched_t* sched = sched_create_on(NULL, (uvs_options_t){0});
  uv_loop_t* loop = loop_create();
  uvs_executor_t* attached;
  probe_t probe = {.gate = &gate};

  REQUIRE_OK(uvs_loop_attach(&attached, loop));
  probe.task.reply_to = attached;
  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_OK(uvs_executor_close(attached, count_close, &closes));
  tear_down(loop);
  latch_open(&gate);
  run_to_end(loop);
  REQUIRE(probe.dones == 1 && closes == 1);
  loop_destroy(loop);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(a_private_loop_goes_on_serving) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){.threads = 1});
  call_on(uvs_worker(fx.sched, 0), tear_down_current_loop, NULL);
  WAIT_UNTIL(freed == 1);
  REQUIRE_OK(probe_schedule(uvs_worker(fx.sched, 0), &probe, 2));
  RUN_UNTIL(probe.dones == 1);
  fixture_finish();
}

static void tear_down_in_hook(uv_loop_t* loop, int index, void* data) {
  (void) index;
  (void) data;
  tear_down(loop);
}

TEST(a_hook_may_tear_its_loop_down) {
  fixture_start(
      (uvs_options_t){.threads = 2, .on_shutdown = tear_down_in_hook});
  fixture_finish();
  REQUIRE_EQ(freed, 2);
}

TEST_EACH(a_service_shows_nothing, 2) {
  fixture_start((uvs_options_t){.threads = 1});
  service_start((uvs_service_options_t){.executor = _i ? fx.pool : NULL,
                                        .pace.host = fx.host,
                                        .cycle = sleep_forever});
  RUN_UNTIL(sv.cycles == 1);
  REQUIRE_EQ(count_handles(fx.loop), 1); /* the fixture's timer */
  service_finish();
}

static void require_only(uv_handle_t* handle, void* expected) {
  REQUIRE(handle == expected);
}

static void walk_and_run(uv_loop_t* loop, void* expected) {
  uv_walk(loop, require_only, expected);
  uv_run(loop, UV_RUN_NOWAIT);
}

static void close_moved(uv_stream_t* stream, int status) {
  REQUIRE_OK(status);
  uv_close((uv_handle_t*) stream, free_handle);
}

TEST(a_moving_stream_shows_nothing_but_itself) {
  uv_loop_t* loop = loop_create();
  uvs_sched_t* sched = sched_create_on(loop, (uvs_options_t){0});
  union uv_any_handle* stream = malloc(sizeof(*stream));
  uv_os_sock_t peer = open_movable_stream(loop, stream);

  REQUIRE_OK(
      uvs_stream_move(&stream->stream, uvs_worker(sched, 0), close_moved));
  REPEAT_UNTIL(freed == 1, walk_and_run(loop, stream));
  sched_finish_on(loop, sched);
  socket_close(peer);
}
