/* Reports say where a thread is: its id, function, context and system call. */
#include <inttypes.h>
#include <stdio.h>

#include "support/stuck.h"

#define CONTEXT UINT64_C(18446744073709551557)

/* The layouts of release 1.0. */
_Static_assert(sizeof(void*) != 8 ||
                   (offsetof(uvs_event_t, message) == 40 &&
                    sizeof(uvs_thread_info_t) == 104 &&
                    offsetof(uvs_thread_info_t, cpu_us) == 32),
               "no field has moved");

/* Each gets stuck at once, and differs from the others only in its type. */
#define STUCK_VOID(name, ...)     \
  static void name(__VA_ARGS__) { \
    get_stuck();                  \
  }
#define STUCK_INT(name, ...)     \
  static int name(__VA_ARGS__) { \
    get_stuck();                 \
    return 0;                    \
  }

STUCK_VOID(my_post, uvs_task_t* task UNUSED)
STUCK_VOID(my_call, void* arg UNUSED)
STUCK_INT(my_work, uvs_task_t* task UNUSED)
STUCK_VOID(my_done, uvs_task_t* task UNUSED, int status UNUSED)
STUCK_INT(my_run, uvs_future_t* self UNUSED, void* arg UNUSED)
STUCK_INT(my_then,
          uvs_future_t* self UNUSED,
          uvs_future_t* source UNUSED,
          void* arg UNUSED)
STUCK_INT(my_range, size_t begin UNUSED, size_t end UNUSED, void* arg UNUSED)
STUCK_VOID(my_work_cb, uv_work_t* req UNUSED)
STUCK_VOID(my_after_work, uv_work_t* req UNUSED, int status UNUSED)
STUCK_INT(my_start, void* data UNUSED)
STUCK_VOID(my_error, int status UNUSED, int consumer UNUSED, void* data UNUSED)
STUCK_VOID(my_exit, int status UNUSED, void* data UNUSED)
STUCK_VOID(my_hook, uv_loop_t* loop UNUSED, int index UNUSED, void* data UNUSED)
STUCK_VOID(my_timer_cb, uv_timer_t* timer UNUSED)

static uvs_task_t task = {.label = "mine"};
static uv_work_t work_req;
static uvs_service_t* service;

static int my_cycle(uvs_cycle_t* cycle, void* data UNUSED) {
  uvs_item_t* item;

  uvs_cycle_take(cycle, &item, 1);
  get_stuck();
  return UVS_CYCLE_STOP;
}

static int fail_once(uvs_cycle_t* cycle UNUSED, void* data UNUSED) {
  return stuck_calls == 0 && service != NULL ? UV_EIO : UVS_CYCLE_STOP;
}

static int stop_at_once(uvs_cycle_t* cycle UNUSED, void* data UNUSED) {
  return UVS_CYCLE_STOP;
}

static int succeed(uvs_future_t* self UNUSED, void* arg UNUSED) {
  return 0;
}

static void no_done(uvs_task_t* self UNUSED, int status UNUSED) {}

static void no_work(uv_work_t* req UNUSED) {}

static void no_drop(uvs_item_t* item UNUSED,
                    int status UNUSED,
                    void* data UNUSED) {}

static void start_service(uvs_service_options_t options) {
  REQUIRE_OK(uvs_service_create(&service, &options));
  REQUIRE_OK(uvs_service_start(service));
}

typedef struct {
  uintptr_t function;
  const char* name;
} expected_t;

#define EXPECT(function) ((expected_t){(uintptr_t) (function), #function})

enum { WAYS = 12 };

/* Gets `on` stuck in one of the ways that the library calls a function. */
static expected_t stick(int way, uvs_executor_t* on) {
  static uvs_item_t item;
  uvs_future_t* future;

  uvs_context_set(CONTEXT);
  switch (way) {
    case 0:
      REQUIRE_OK(uvs_post(on, &task, my_post));
      return EXPECT(my_post);
    case 1:
      REQUIRE_OK(uvs_submit(on, &task, my_work, no_done));
      return EXPECT(my_work);
    case 2:
      task.reply_to = on;
      REQUIRE_OK(uvs_submit(fx.pool, &task, NULL, my_done));
      return EXPECT(my_done);
    case 3:
      REQUIRE_OK(uvs_future_run(&future, on, my_run, NULL));
      uvs_future_release(future);
      return EXPECT(my_run);
    case 4:
      REQUIRE_OK(uvs_future_run(&future, fx.pool, succeed, NULL));
      REQUIRE_OK(uvs_future_then(NULL, future, on, my_then, NULL));
      uvs_future_release(future);
      return EXPECT(my_then);
    case 5:
      if (on == fx.host) {
        REQUIRE_OK(uvs_queue_work(
            fx.pool, fx.loop, &work_req, no_work, my_after_work));
        return EXPECT(my_after_work);
      }
      REQUIRE_OK(uvs_queue_work(on, fx.loop, &work_req, my_work_cb, NULL));
      return EXPECT(my_work_cb);
    case 6:
      uvs_context_set(0);
      start_service((uvs_service_options_t){.executor = on,
                                            .cycle = my_cycle,
                                            .queue_capacity = 1,
                                            .on_drop = no_drop});
      uvs_context_set(CONTEXT);
      REQUIRE_OK(uvs_service_push(service, &item));
      return EXPECT(my_cycle);
    case 7:
      start_service((uvs_service_options_t){
          .executor = on, .cycle = stop_at_once, .on_start = my_start});
      return EXPECT(my_start);
    case 8:
      start_service((uvs_service_options_t){
          .executor = on, .cycle = fail_once, .on_error = my_error});
      return EXPECT(my_error);
    case 9:
      REQUIRE_OK(uvs_call(on, my_call, NULL));
      return EXPECT(my_call);
    case 10:
      REQUIRE_OK(uvs_parallel_for(&future, on, 1, 0, my_range, NULL));
      uvs_future_release(future);
      return EXPECT(my_range);
    default:
      start_service((uvs_service_options_t){
          .executor = on, .cycle = stop_at_once, .on_exit = my_exit});
      return EXPECT(my_exit);
  }
}

static void require_location(int kind, expected_t expected, uint64_t context) {
  recorded_event_t event = recorded(kind);
  char text[256];

  REQUIRE_EQ(event.thread_id, stuck_thread_id);
  REQUIRE_EQ(event.function, expected.function);
  REQUIRE_EQ(event.context, context);
  REQUIRE(!has_own_system_calls() || strcmp(event.system_call, "read") == 0);
  ck_assert_str_eq(event.stack, "");

  if (REPORTS_FUNCTION_NAMES)
    snprintf(text, sizeof(text), "%s (watch_locate+0x", expected.name);
  else
    snprintf(text, sizeof(text), "watch_locate" PROGRAM_SUFFIX "+0x");
  REQUIRE(strstr(event.function_name, text) == event.function_name);
  snprintf(text,
           sizeof(text),
           " [tid %" PRIu64 ", function %s%s",
           event.thread_id,
           event.function_name,
           context != 0 ? ", context 18446744073709551557" : "");
  REQUIRE(holds(event.message, text));
}

static void finish(void) {
  uvs_service_destroy(service);
  fixture_finish();
}

TEST_EACH(a_slow_task_names_the_users_function, WAYS) {
  uvs_thread_info_t info;
  expected_t expected;

  stuck_start((uvs_options_t){.threads = 1});
  expected = stick(_i, fx.pool);
  RUN_UNTIL(reported_in_read(UVS_EVENT_SLOW_TASK));
  require_location(UVS_EVENT_SLOW_TASK, expected, CONTEXT);

  REQUIRE_EQ(uvs_sched_threads(fx.sched, &info, 1), 1);
  REQUIRE_EQ(info.thread_id, stuck_thread_id);
  REQUIRE_EQ(info.function, expected.function);
  REQUIRE_EQ(info.context, CONTEXT);
  REQUIRE(!has_own_system_calls() || strcmp(info.system_call, "read") == 0);
  stuck_release();
  finish();
}

static atomic_int host_released;

static void release_stalled_host(const uvs_event_t* event, void* data) {
  if (host_released || stuck_calls == 0)
    return;

  record_event(event, data);
  if (reported_in_read(UVS_EVENT_HOST_STALLED) &&
      !atomic_exchange(&host_released, 1))
    stuck_release();
}

static void start_with_watched_host(void) {
  stuck_start((uvs_options_t){
      .threads = 1, .host_timeout_ms = 10, .on_event = release_stalled_host});
}

TEST_EACH(a_stalled_host_names_the_users_function, WAYS) {
  expected_t expected;

  start_with_watched_host();
  expected = stick(_i, fx.host);
  RUN_UNTIL(host_released);
  require_location(UVS_EVENT_HOST_STALLED, expected, CONTEXT);
  REQUIRE(_i > 2 || report_says(UVS_EVENT_HOST_STALLED, "thread is in mine ["));
  finish();
}

STUCK_VOID(my_fs_cb, uv_fs_t* req UNUSED)
STUCK_VOID(my_random_cb,
           uv_random_t* req UNUSED,
           int status UNUSED,
           void* buf UNUSED,
           size_t size UNUSED)
STUCK_VOID(my_addrinfo_cb,
           uv_getaddrinfo_t* req UNUSED,
           int status UNUSED,
           struct addrinfo* result UNUSED)
STUCK_VOID(my_nameinfo_cb,
           uv_getnameinfo_t* req UNUSED,
           int status UNUSED,
           const char* host UNUSED,
           const char* port UNUSED)

static expected_t stick_in_request_cb(int way) {
  static const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
  static const struct sockaddr_in address = {.sin_family = AF_INET};
  static union uv_any_req req;
  static char byte;

  uvs_context_set(CONTEXT);
  switch (way) {
    case 0:
      REQUIRE_OK(uvs_fs_close(fx.pool, fx.loop, &req.fs, -1, my_fs_cb));
      return EXPECT(my_fs_cb);
    case 1:
      REQUIRE_OK(
          uvs_random(fx.pool, fx.loop, &req.random, &byte, 1, 0, my_random_cb));
      return EXPECT(my_random_cb);
    case 2:
      REQUIRE_OK(uvs_getaddrinfo(fx.pool,
                                 fx.loop,
                                 &req.getaddrinfo,
                                 my_addrinfo_cb,
                                 "no number",
                                 NULL,
                                 &numeric));
      return EXPECT(my_addrinfo_cb);
    default:
      REQUIRE_OK(uvs_getnameinfo(fx.pool,
                                 fx.loop,
                                 &req.getnameinfo,
                                 my_nameinfo_cb,
                                 (const struct sockaddr*) &address,
                                 NI_NUMERICHOST | NI_NUMERICSERV));
      return EXPECT(my_nameinfo_cb);
  }
}

TEST_EACH(a_stalled_host_names_the_callback_of_a_request, 4) {
  expected_t expected;

  start_with_watched_host();
  expected = stick_in_request_cb(_i);
  RUN_UNTIL(host_released);
  require_location(UVS_EVENT_HOST_STALLED, expected, CONTEXT);
  finish();
}

static void set_context_and_stick(uvs_task_t* self UNUSED) {
  uvs_context_set(CONTEXT);
  get_stuck();
}

static void run_host_until_released(void* arg UNUSED) {
  RUN_UNTIL(host_released);
  require_location(
      UVS_EVENT_HOST_STALLED, EXPECT(set_context_and_stick), CONTEXT);
  finish();
}

TEST(a_stalled_host_is_found_on_the_thread_that_has_it_now) {
  start_with_watched_host();
  REQUIRE_OK(uvs_post(fx.host, &task, set_context_and_stick));
  run_on_plain_thread(run_host_until_released, NULL);
}

TEST(a_host_that_stalls_outside_a_task_blames_none) {
  probe_t probe = {.task.label = "innocent"};
  recorded_event_t event;

  start_with_watched_host();
  REQUIRE_OK(probe_submit(fx.host, &probe));
  RUN_UNTIL(probe.dones == 1);
  get_stuck();

  event = recorded(UVS_EVENT_HOST_STALLED);
  REQUIRE_EQ(event.thread_id, own_thread_id());
  REQUIRE_EQ(event.function, 0);
  REQUIRE(holds(event.message, "is in no task [tid "));
  finish();
}

static void start_timer(uvs_task_t* self) {
  REQUIRE_OK(uv_timer_init(uvs_current_loop(), self->data));
  REQUIRE_OK(uv_timer_start(self->data, my_timer_cb, 1, 0));
}

TEST(a_libuv_callback_is_not_taken_for_the_task_before_it) {
  uv_timer_t timer;

  stuck_start((uvs_options_t){.threads = 1});
  task.data = &timer;
  uvs_context_set(CONTEXT);
  REQUIRE_OK(uvs_post(fx.pool, &task, start_timer));
  RUN_UNTIL(reported_in_read(UVS_EVENT_SLOW_TASK));
  REQUIRE(!report_says(UVS_EVENT_SLOW_TASK, "function"));
  REQUIRE(!report_says(UVS_EVENT_SLOW_TASK, "context"));
  stuck_release();
  finish();
}

/* The service's on_drop runs inside the call. */
static void drop_an_item(uvs_task_t* self UNUSED) {
  uvs_service_options_t options = {.executor = fx.pool,
                                   .cycle = my_cycle,
                                   .queue_capacity = 1,
                                   .on_drop = no_drop};
  uvs_service_t* unstarted;
  uvs_item_t item = {0};

  REQUIRE_OK(uvs_service_create(&unstarted, &options));
  REQUIRE_OK(uvs_service_push(unstarted, &item));
  uvs_service_destroy(unstarted);
  get_stuck();
}

TEST(a_task_has_its_own_name_again_after_a_function_ran_inside_it) {
  stuck_start((uvs_options_t){.threads = 1});
  REQUIRE_OK(uvs_post(fx.pool, &task, drop_an_item));
  RUN_UNTIL(reported_in_read(UVS_EVENT_SLOW_TASK));
  require_location(UVS_EVENT_SLOW_TASK, EXPECT(drop_an_item), 0);
  stuck_release();
  finish();
}

static void overfill_the_queue(uvs_task_t* self UNUSED) {
  static uvs_task_t filler;

  REQUIRE_OK(uvs_submit(fx.pool, &filler, NULL, no_done));
  stick(0, fx.pool);
}

TEST(a_task_that_its_submitter_runs_is_named_with_its_context) {
  uvs_task_t submitter = {0};

  stuck_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_CALLER_RUNS});
  REQUIRE_OK(uvs_post(fx.pool, &submitter, overfill_the_queue));
  RUN_UNTIL(reported_in_read(UVS_EVENT_SLOW_TASK));
  require_location(UVS_EVENT_SLOW_TASK, EXPECT(my_post), CONTEXT);
  stuck_release();
  finish();
}

TEST(an_idle_thread_has_only_its_id_and_a_vacant_one_nothing) {
  uvs_thread_info_t info[2];

  stuck_start((uvs_options_t){.threads = 1, .max_threads = 2});
  stuck_release();
  stick(0, uvs_worker(fx.sched, 0));
  WAIT_UNTIL(stuck_calls == 1 && uvs_sched_threads(fx.sched, info, 2) == 2 &&
             info[0].state == UVS_THREAD_IDLE);
  REQUIRE_EQ(info[0].thread_id, stuck_thread_id);
  REQUIRE_EQ(info[0].function | info[0].context, 0);
  ck_assert_str_eq(info[0].system_call, "");
  REQUIRE_EQ(info[1].thread_id, 0);
  finish();
}

static void wait_until_blocked(int thread) {
  uvs_thread_info_t info[2];

  WAIT_UNTIL(stuck_calls > thread);
  WAIT_UNTIL(!has_own_system_calls() ||
             (uvs_sched_threads(fx.sched, info, 2) > thread &&
              strcmp(info[thread].system_call, "read") == 0));
}

TEST(a_deadlock_locates_each_thread) {
  uint64_t thread_ids[2];
  expected_t expected[2];

  stuck_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < 2; i++) {
    expected[i] = stick(3 * i, uvs_worker(fx.sched, (uint64_t) i));
    wait_until_blocked(i);
    thread_ids[i] = stuck_thread_id;
  }
  RUN_UNTIL(recorded(UVS_EVENT_DEADLOCK_SUSPECTED).count == 1);

  for (int i = 0; i < 2; i++) {
    char name[128];
    char text[256];

    snprintf(text,
             sizeof(text),
             "[tid %" PRIu64 ", function %s, context %" PRIu64 "%s",
             thread_ids[i],
             uvs_function_name(expected[i].function, name, sizeof(name)),
             CONTEXT,
             has_own_system_calls() ? ", system call read]" : "");
    REQUIRE(report_says(UVS_EVENT_DEADLOCK_SUSPECTED, text));
  }
  stuck_release();
  finish();
}

TEST(a_hook_that_straggles_is_located) {
  stuck_start((uvs_options_t){.threads = 1, .on_abort = my_hook});
  fixture_close(0);
  wait_until_blocked(0);
  RUN_UNTIL(recorded(UVS_EVENT_STRAGGLER).count == 1);
  require_location(UVS_EVENT_STRAGGLER, EXPECT(my_hook), 0);
  stuck_release();
  finish();
}

static int my_plugin(uvs_task_t* self UNUSED) {
  stuck_thread_id = own_thread_id();
  thread_exit();
}

TEST(a_thread_that_died_is_located) {
  recorded_event_t event;

  fixture_start((uvs_options_t){.threads = 1});
  uvs_context_set(CONTEXT);
  REQUIRE_OK(uvs_submit(fx.pool, &task, my_plugin, no_done));
  RUN_UNTIL(recorded(UVS_EVENT_THREAD_RESTARTED).count == 1);

  event = recorded(UVS_EVENT_THREAD_RESTARTED);
  REQUIRE_EQ(event.thread_id, stuck_thread_id);
  REQUIRE_EQ(event.context, CONTEXT);
  REQUIRE_EQ(event.function, (uintptr_t) my_plugin);
  REQUIRE(!REPORTS_FUNCTION_NAMES ||
          holds(event.message, "function my_plugin ("));
  finish();
}

#if HAS_GLIBC
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

static void load_library(uvs_task_t* self) {
  REQUIRE(dlopen(self->data, RTLD_NOW) == NULL);
}

/* It holds the dynamic linker's lock, for which dladdr() would wait. */
TEST(a_task_that_is_stuck_in_dlopen_does_not_hang_the_watchdog) {
  char path[64];

  snprintf(path, sizeof(path), "/tmp/uvsched-fifo-%d", (int) getpid());
  REQUIRE_OK(mkfifo(path, 0600));
  stuck_start((uvs_options_t){.threads = 1});
  task.data = path;
  REQUIRE_OK(uvs_post(fx.pool, &task, load_library));
  RUN_UNTIL(report_says(UVS_EVENT_SLOW_TASK,
                        has_own_system_calls() ? "call openat" : "["));
  REQUIRE(report_says(UVS_EVENT_SLOW_TASK, "function load_library ("));

  REQUIRE_OK(close(open(path, O_WRONLY)));
  REQUIRE_OK(unlink(path));
  finish();
}
#else
SKIP(a_task_that_is_stuck_in_dlopen_does_not_hang_the_watchdog, HAS_GLIBC)
#endif

static uv_timer_t leaked_timers[10];
static uv_idle_t leaked_idle;

static int open_handles(uv_loop_t* loop, int index UNUSED, void* data UNUSED) {
  for (int i = 0; i < COUNT_OF(leaked_timers); i++)
    REQUIRE_OK(uv_timer_init(loop, &leaked_timers[i]));
  return uv_idle_init(loop, &leaked_idle);
}

TEST(leaked_handles_are_one_report_by_type_count_and_address) {
  char text[128];

  fixture_start((uvs_options_t){.threads = 1, .on_thread_start = open_handles});
  finish();

  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 1);
  snprintf(text,
           sizeof(text),
           "11 handles open (1 idle at %#" PRIxPTR ", 10 timer at %#" PRIxPTR
           " %#" PRIxPTR " ",
           (uintptr_t) &leaked_idle,
           (uintptr_t) &leaked_timers[0],
           (uintptr_t) &leaked_timers[1]);
  REQUIRE(report_says(UVS_EVENT_LEAKED_HANDLE, text));
  snprintf(
      text, sizeof(text), " %#" PRIxPTR " ...)", (uintptr_t) &leaked_timers[7]);
  REQUIRE(report_says(UVS_EVENT_LEAKED_HANDLE, text));
}
