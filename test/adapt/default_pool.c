/* The three pools that need no set-up, and uvs_current_cancelled(). */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

#if HAS_POSIX
#include <sys/wait.h>
#endif

enum { MOST_REQUESTS = 80, KINDS_OF_POOL = 3 };

static uv_work_t requests[MOST_REQUESTS];
static atomic_int running;
static int finished;
static latch_t gate;

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void block(uv_work_t* req) {
  (void) req;
  running++;
  latch_wait(&gate);
}

static void count_finished(uv_work_t* req, int status) {
  (void) req;
  REQUIRE_OK(status);
  finished++;
}

static void queue(int kind, int index, uv_work_cb work) {
  REQUIRE_OK(uvs_queue_work(uvs_default_pool((uvs_pool_kind_t) kind),
                            fx.loop,
                            &requests[index],
                            work,
                            count_finished));
}

static void run(int kind, uv_work_cb work) {
  queue(kind, 0, work);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
}

static void finish(void) {
  latch_open(&gate);
  fixture_finish();
  uvs_library_shutdown();
}

static void read_stats(uvs_sched_t* sched, void* stats) {
  uvs_sched_stats(sched, stats);
}

/* Of the pool that was made last. */
static uvs_stats_t pool_stats(void) {
  uvs_stats_t stats = {.state = -1};

  REQUIRE_OK(uvs_sched_walk(read_stats, &stats));
  return stats;
}

static void require_grows_to(int kind, int threads) {
  fixture_start_loop();
  for (int i = 0; i < threads + 3; i++)
    queue(kind, i, block);
  WAIT_UNTIL(running >= threads);
  run_host_for(20);
  REQUIRE(running == threads && pool_stats().queue_depth == 3);
  finish();
  REQUIRE_EQ(finished, threads + 3);
}

TEST_EACH(work_reads_the_size_as_libuv_does, 4) {
  static const char* const texts[] = {"1", "7", "0", "many"};

  REQUIRE_OK(uv_os_setenv("UV_THREADPOOL_SIZE", texts[_i]));
  require_grows_to(UVS_POOL_WORK, _i == 1 ? 7 : 1);
}

TEST(work_has_a_thread_for_each_cpu_and_at_least_four) {
  int cpus = (int) uv_available_parallelism();

  uv_os_unsetenv("UV_THREADPOOL_SIZE");
  if (cpus + 3 > MOST_REQUESTS) {
    cpus = 9;
    REQUIRE_OK(uvs_default_pool_configure(UVS_POOL_WORK,
                                          &(uvs_options_t){.threads = cpus}));
  }
  require_grows_to(UVS_POOL_WORK, cpus > 4 ? cpus : 4);
}

TEST_EACH(files_and_dns_grow_while_blocked, 2) {
  require_grows_to(UVS_POOL_FS + _i, _i == 0 ? 64 : 32);
}

TEST_EACH(files_and_dns_start_with_no_thread_and_shrink_to_none, 2) {
  int kind = UVS_POOL_FS + _i;

  REQUIRE_OK(uvs_default_pool_configure((uvs_pool_kind_t) kind,
                                        &(uvs_options_t){.keep_alive_ms = 5}));
  REQUIRE(uvs_default_pool((uvs_pool_kind_t) kind) != NULL);
  REQUIRE_EQ(pool_stats().peak_threads, 0);

  fixture_start_loop();
  for (int i = 0; i < 12; i++)
    queue(kind, i, block);
  WAIT_UNTIL(running == 12);
  latch_open(&gate);
  RUN_UNTIL(finished == 12 && pool_stats().threads == 0);
  run(kind, do_nothing);
  REQUIRE_EQ(finished, 13);
  finish();
}

TEST_EACH(a_full_pool_holds_up_no_other, KINDS_OF_POOL) {
  REQUIRE_OK(uvs_default_pool_configure((uvs_pool_kind_t) _i,
                                        &(uvs_options_t){.threads = 2}));
  fixture_start_loop();
  for (int i = 0; i < 4; i++)
    queue(_i, i, block);
  queue((_i + 1) % KINDS_OF_POOL, 4, do_nothing);
  queue((_i + 2) % KINDS_OF_POOL, 5, do_nothing);
  RUN_UNTIL(finished == 2);
  REQUIRE_EQ(count_handles(fx.loop), 1); /* the fixture's timer */
  finish();
}

static void require_stack_and_mask(uv_work_t* req) {
  (void) req;
  REQUIRE_EQ((thread_stack_size() + (1 << 19)) >> 20, 8);
#if HAS_SIGNALS
  sigset_t mask;

  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, NULL, &mask));
  REQUIRE(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2));
#endif
}

TEST_EACH(threads_have_libuvs_stack_and_the_users_mask, KINDS_OF_POOL) {
#if HAS_SIGNALS
  sigset_t mask;

  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, &mask, NULL));
#endif
  fixture_start_loop();
  run(_i, require_stack_and_mask);
  REQUIRE_EQ(finished, 1);
  finish();
}

static void require_name(uvs_sched_t* sched, void* name) {
  ck_assert_str_eq(uvs_sched_name(sched), name);
  REQUIRE_EQ(uvs_sched_shutdown(sched), UV_EPERM);
  REQUIRE_EQ(uvs_sched_destroy(sched, 0), UV_EPERM);
}

TEST(options_are_checked_copied_and_taken_only_before_the_first_use) {
  char name[] = "disk";
  uvs_options_t options = {.name = name, .on_event = record_event};

  REQUIRE(uvs_default_pool((uvs_pool_kind_t) KINDS_OF_POOL) == NULL);
  REQUIRE_EQ(uvs_default_pool_configure((uvs_pool_kind_t) -1, NULL), UV_EINVAL);
  options.threads = -2;
  REQUIRE_EQ(uvs_default_pool_configure(UVS_POOL_FS, &options), UV_EINVAL);
  REQUIRE_EQ(recorded(UVS_EVENT_BAD_OPTION).count, 1);

  options.threads = 0;
  REQUIRE_OK(uvs_default_pool_configure(UVS_POOL_FS, &options));
  memset(name, 'x', strlen(name));
  REQUIRE(uvs_default_pool(UVS_POOL_FS) == uvs_default_pool(UVS_POOL_FS));
  REQUIRE_OK(uvs_sched_walk(require_name, "disk"));
  REQUIRE_EQ(uvs_default_pool_configure(UVS_POOL_FS, NULL), UV_EBUSY);
  uvs_library_shutdown();
}

static void get_pool(void* pool) {
  latch_wait(&gate);
  *(uvs_executor_t**) pool = uvs_default_pool(UVS_POOL_FS);
}

TEST(threads_that_come_first_together_get_one_pool) {
  uvs_executor_t* pools[4];
  uv_thread_t threads[4];

  for (int i = 0; i < 4; i++)
    threads[i] = thread_start(get_pool, &pools[i]);
  latch_open(&gate);
  for (int i = 0; i < 4; i++)
    thread_join(threads[i]);
  for (int i = 0; i < 4; i++)
    REQUIRE(pools[i] != NULL && pools[i] == pools[0]);
  uvs_library_shutdown();
}

TEST_EACH(a_pool_that_cannot_be_made_is_tried_again, HAS_DESCRIPTOR_LIMIT) {
  limit_descriptors(0);
  REQUIRE(uvs_default_pool(UVS_POOL_WORK) == NULL);
  unlimit_descriptors();
  REQUIRE(uvs_default_pool(UVS_POOL_WORK) != NULL);
  uvs_library_shutdown();
}

/* libuv's pool needs none, so programs take a request's refusal for a bug. */
TEST_EACH(threads_start_when_no_descriptor_is_left,
          (HAS_DESCRIPTOR_LIMIT ? KINDS_OF_POOL : 0)) {
  fixture_start_loop();
  REQUIRE(uvs_default_pool((uvs_pool_kind_t) _i) != NULL);
  limit_descriptors(0);
  for (int i = 0; i < 3; i++)
    queue(_i, i, block);
  WAIT_UNTIL(running == 3);
  unlimit_descriptors();
  finish();
  REQUIRE_EQ(finished, 3);
}

static void wait_for_the_shutdown(uv_work_t* req) {
  (void) req;
  WAIT_UNTIL(pool_stats().state == UVS_STATE_SHUTDOWN);
  running++;
}

TEST(a_shutdown_waits_for_the_work_but_not_for_the_loop) {
  int threads;

  fixture_start_loop();
  run(UVS_POOL_WORK, do_nothing);
  uvs_library_shutdown();
  REQUIRE_EQ(pool_stats().state, -1);
  threads = count_threads();

  queue(UVS_POOL_WORK, 0, wait_for_the_shutdown);
  uvs_library_shutdown();
  REQUIRE(running == 1 && finished == 1);
  fixture_finish();
  REQUIRE_EQ(finished, 2);
  WAIT_UNTIL(count_threads() <= threads && pool_stats().state == -1);
}

/* A test that exits with 0 passes. */
TEST(exiting_waits_for_no_request) {
  fixture_start_loop();
  queue(UVS_POOL_FS, 0, block);
  WAIT_UNTIL(running == 1);
  exit(0);
}

#if HAS_FORK
static void require_child_succeeds(pid_t child) {
  int status;

  REQUIRE_EQ(waitpid(child, &status, 0), child);
  REQUIRE_OK(status);
}

TEST_EACH(a_forked_child_gets_pools_of_its_own,
          KINDS_OF_POOL* child_may_start_threads()) {
  pid_t child;

  fixture_start_loop();
  run(_i, do_nothing);
  child = fork();
  if (child == 0) {
    REQUIRE_OK(uv_loop_fork(fx.loop));
    run(_i, do_nothing);
    uvs_library_shutdown();
    _exit(finished != 2);
  }
  require_child_succeeds(child);
  finish();
}

TEST_EACH(a_forked_child_may_make_a_new_loop_where_one_was_owed_a_request,
          child_may_start_threads()) {
  pid_t child;

  fixture_start_loop();
  queue(UVS_POOL_WORK, 1, block);
  WAIT_UNTIL(running == 1);
  child = fork();
  if (child == 0) {
    /* It shows a leak checker what the inherited loop had allocated. */
    static volatile uv_loop_t inherited UNUSED;

    inherited = *fx.loop;
    REQUIRE_OK(uv_loop_init(fx.loop));
    run(UVS_POOL_WORK, do_nothing);
    _exit(finished != 1 || uv_loop_close(fx.loop) != 0);
  }
  require_child_succeeds(child);
  finish();
}
#else
SKIP(a_forked_child_gets_pools_of_its_own, HAS_FORK)
SKIP(a_forked_child_may_make_a_new_loop_where_one_was_owed_a_request, HAS_FORK)
#endif

static void wait_until_cancelled(void) {
  REQUIRE(!uvs_current_cancelled());
  running++;
  WAIT_UNTIL(uvs_current_cancelled());
}

static void request_until_cancelled(uv_work_t* req) {
  (void) req;
  wait_until_cancelled();
}

static int run_until_cancelled(uvs_future_t* self, void* arg) {
  (void) self;
  (void) arg;
  wait_until_cancelled();
  return 5;
}

static int then_until_cancelled(uvs_future_t* self,
                                uvs_future_t* source,
                                void* arg) {
  (void) source;
  return run_until_cancelled(self, arg);
}

TEST(a_running_request_sees_a_cancel_and_still_succeeds) {
  fixture_start_loop();
  /* In libuv 1.44 on Windows, uv_cancel() needs libuv's own pool to be up. */
  if (!HAS_POSIX)
    REQUIRE_OK(uv_queue_work(fx.loop, &requests[1], do_nothing, NULL));
  queue(UVS_POOL_WORK, 0, request_until_cancelled);
  WAIT_UNTIL(running == 1);
  REQUIRE_EQ(uv_cancel((uv_req_t*) &requests[0]), UV_EBUSY);
  REQUIRE_EQ(uvs_cancel_req((uv_req_t*) &requests[0]), UV_EBUSY);
  REQUIRE(!uvs_current_cancelled());
  finish();
  REQUIRE_EQ(finished, 1);
}

TEST_EACH(a_futures_function_sees_a_cancel_or_an_abort, 4) {
  uvs_future_t* source;
  uvs_future_t* future;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_future_all(&source, NULL, 0));
  REQUIRE_OK(_i % 2
                 ? uvs_future_then(
                       &future, source, fx.pool, then_until_cancelled, NULL)
                 : uvs_future_run(&future, fx.pool, run_until_cancelled, NULL));
  WAIT_UNTIL(running == 1);
  REQUIRE_OK(_i < 2 ? uvs_future_cancel(future) : uvs_sched_abort(fx.sched));
  fixture_finish();
  REQUIRE_EQ(uvs_future_status(future), 5);
  uvs_future_release(future);
  uvs_future_release(source);
}
