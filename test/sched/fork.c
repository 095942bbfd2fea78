/* A forked child has none of its parent's threads. What it inherits refuses
 * work, and what it creates works. */
#include "support/test.h"

#if HAS_FORK
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/bare_loop.h"
#include "support/futures.h"
#include "support/kinds.h"

/* The child ends in an exec, or a leak checker would fail it for the memory of
 * the threads that it lacks. */
static void in_child(void (*function)(void)) {
  const pid_t child = fork();
  int status;

  REQUIRE(child >= 0);
  if (child == 0) {
    function();
    execl("/bin/sh", "sh", "-c", "exit 0", (char*) NULL);
    _exit(EXIT_FAILURE);
  }

  REQUIRE_EQ(waitpid(child, &status, 0), child);
  REQUIRE_OK(status);
}

static uvs_sched_t* sched;
static uvs_executor_t* executor;

static int return_zero(uvs_future_t* self, void* arg) {
  (void) self;
  (void) arg;
  return 0;
}

static void require_refusals(void) {
  pair_t pair = pair_create();
  request_t request = {0};
  uvs_future_t* future;
  probe_t probe = {0};

  REQUIRE_OK(uv_loop_fork(fx.loop));
  REQUIRE_EQ(probe_post(executor, &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_submit(executor, &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(probe_schedule(executor, &probe, 1), UV_ESHUTDOWN);
  REQUIRE_EQ(
      uvs_repeat(
          executor, &probe.task, probe_work, probe_done, 1, 1, UVS_FIXED_RATE),
      UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_future_run(&future, executor, return_zero, NULL),
             UV_ESHUTDOWN);
  REQUIRE_EQ(
      uvs_future_then(NULL, pair.future, executor, probe_continue, &probe),
      UV_ESHUTDOWN);
  REQUIRE_EQ(request_queue(executor, fx.loop, &request), UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_when_room(fx.sched, &probe.task, probe_done), UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_sched_close(fx.sched, 0, NULL, NULL), UV_ESHUTDOWN);
  pair_release(pair);
}

static void require_working(uvs_executor_t* on, uv_loop_t* loop) {
  request_t request = {0};
  probe_t probe = {0};

  REQUIRE_OK(probe_submit(on, &probe));
  REQUIRE_OK(request_queue(on, loop, &request));
  REPEAT_UNTIL(probe.dones + request.probe.dones == 2,
               (uv_run(loop, UV_RUN_NOWAIT), uv_sleep(1)));
  REQUIRE(probe.status == 0 && request.probe.status == 0);
}

/* A thread that is still starting may hold a lock of a sanitizer's. */
static void start(void) {
  fixture_start((uvs_options_t){.threads = 1});
  require_working(fx.pool, fx.loop);
}

TEST_EACH(an_inherited_scheduler_refuses_everything, SCHEDULER_KINDS) {
  start();
  executor = kind_open(_i);
  in_child(require_refusals);
  require_working(executor, fx.loop);
  kind_finish();
}

static void require_destroy_refused(void) {
  probe_t probe = {0};

  REQUIRE_EQ(probe_post(uvs_host(sched), &probe), UV_ESHUTDOWN);
  REQUIRE_EQ(uvs_sched_destroy(sched, 0), UV_ESHUTDOWN);
}

TEST(so_does_one_with_its_own_host) {
  sched = sched_create_on(NULL, (uvs_options_t){0});
  in_child(require_destroy_refused);
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

static void require_post_refused(void) {
  probe_t probe = {0};

  REQUIRE_EQ(probe_post(uvs_pool(sched), &probe), UV_ESHUTDOWN);
}

TEST(so_does_one_that_has_started_no_thread) {
  uv_loop_t* loop = loop_create();

  sched = sched_create_on(loop, (uvs_options_t){.flags = UVS_LAZY_START});
  in_child(require_post_refused);
  sched_finish_on(loop, sched);
}

static void use_new_loop(void) {
  uv_loop_t* loop = loop_create();

  sched = sched_create_on(loop, (uvs_options_t){0});
  require_working(uvs_pool(sched), loop);
  sched_finish_on(loop, sched);
}

static void use_inherited_loop(void) {
  atomic_int closes = 0;

  REQUIRE_OK(uv_loop_fork(fx.loop));
  sched = sched_create_on(fx.loop, (uvs_options_t){0});
  require_working(uvs_pool(sched), fx.loop);
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, count_close, &closes));
  RUN_UNTIL(closes == 1);
}

TEST_EACH(a_new_scheduler_works, 2 * child_may_start_threads()) {
  start();
  in_child(_i ? use_inherited_loop : use_new_loop);
  fixture_finish();
}

static void use_shared(void) {
  REQUIRE_OK(uvs_shared_acquire(&sched));
  require_working(uvs_pool(sched), uv_default_loop());
}

static void use_shared_afresh(void) {
  REQUIRE_OK(uv_loop_fork(uv_default_loop()));
  require_post_refused();
  use_shared();
  run_to_end(uv_default_loop());
}

static void use_shared_afresh_and_fork(void) {
  use_shared_afresh();
  in_child(use_shared_afresh);
}

TEST_EACH(the_shared_scheduler_is_made_afresh, 2 * child_may_start_threads()) {
  use_shared();
  in_child(_i ? use_shared_afresh_and_fork : use_shared_afresh);
  require_working(uvs_pool(sched), uv_default_loop());
  uvs_shared_release();
  run_to_end(uv_default_loop());
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}
#else
SKIP(an_inherited_scheduler_refuses_everything, HAS_FORK)
SKIP(so_does_one_with_its_own_host, HAS_FORK)
SKIP(so_does_one_that_has_started_no_thread, HAS_FORK)
SKIP(a_new_scheduler_works, HAS_FORK)
SKIP(the_shared_scheduler_is_made_afresh, HAS_FORK)
#endif
