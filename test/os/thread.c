/* A private thread's name, stack, nice value and signal mask. */
#include <signal.h>
#include <string.h>

#include "os/thread.h"
#include "support/fixture.h"

static int call_on_worker(uint64_t index, uvs_work_cb work, void* data) {
  probe_t probe = {.task.data = data};

  REQUIRE_OK(
      uvs_submit(uvs_worker(fx.sched, index), &probe.task, work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  return probe.status;
}

enum { NAME_SIZE = 64 };

#define NAMES_HAVE_15_BYTES (HAS_THREAD_NAMES && HAS_LINUX_CALLS)

static int get_name(uvs_task_t* task) {
  uvs__thread_get_name(task->data, NAME_SIZE);
  return 0;
}

static void require_name(uint64_t index, const char* expected) {
  char name[NAME_SIZE];

  REQUIRE_OK(call_on_worker(index, get_name, name));
  ck_assert_str_eq(name, expected);
}

TEST_EACH(the_default_name, HAS_THREAD_NAMES) {
  fixture_start((uvs_options_t){0});
  require_name(0, "isolated-0");
  require_name(1, "isolated-1");
  fixture_finish();
}

TEST_EACH(a_long_name_is_cut_and_keeps_its_index, NAMES_HAVE_15_BYTES) {
  fixture_start(
      (uvs_options_t){.name = "abcdefghijklmnopqrstuvwxyz", .threads = 11});
  require_name(9, "abcdefghijklm-9");
  require_name(10, "abcdefghijkl-10");
  fixture_finish();
}

TEST_EACH(a_name_is_not_cut_inside_a_character, NAMES_HAVE_15_BYTES) {
  fixture_start((uvs_options_t){.name = "abcdefghijk\xE2\x82\xAC"});
  require_name(0, "abcdefghijk-0");
  fixture_finish();
}

TEST(a_name_is_plain_text_and_is_copied) {
  char name[] = "%s%n";
  probe_t waiting = {0};
  probe_t refused = {0};

  fixture_start(
      (uvs_options_t){.name = name, .threads = 1, .queue_capacity = 1});
  memset(name, 'x', strlen(name));
  require_name(0, HAS_THREAD_NAMES ? "%s%n-0" : "");
  block_threads(1);
  REQUIRE_OK(probe_post(fx.pool, &waiting));
  REQUIRE_EQ(probe_post(fx.pool, &refused), UV_EAGAIN);
  REQUIRE_OK(strcmp(recorded(UVS_EVENT_QUEUE_FULL).sched_name, "%s%n"));
  fixture_finish();
}

static int get_stack_mib(uvs_task_t* task) {
  (void) task;
  return (int) (thread_stack_size() >> 20);
}

TEST_EACH(the_stack_has_the_size_asked_for, 2) {
  size_t mib = _i ? 37 : 3;

  fixture_start((uvs_options_t){.stack_size = (mib << 20) + 1});
  REQUIRE_EQ(call_on_worker(0, get_stack_mib, NULL), mib);
  fixture_finish();
}

/* The system's least stack is smaller than what a pass of a loop needs. */
TEST(the_smallest_stack_runs_a_loop) {
  uvs_options_t options = {.flags = UVS_OWN_HOST, .stack_size = 1};
  uvs_sched_t* sched;
  probe_t probe = {0};

  REQUIRE_OK(uvs_sched_create(&sched, &options));
  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
  REQUIRE_EQ(probe.dones, 1);
}

#if !HAS_NICE
TEST(nice_is_refused_by_name) {
  uvs_options_t options = {.nice = 5, .on_event = record_event};
  recorded_event_t event;
  uvs_sched_t* sched;

  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EINVAL);
  event = recorded(UVS_EVENT_BAD_OPTION);
  REQUIRE(strstr(event.message, "nice is 5") != NULL);
}
#elif defined(_WIN32)
static int get_priority(uvs_task_t* task) {
  *(int*) task->data = GetThreadPriority(GetCurrentThread());
  return 0;
}

TEST_EACH(nice_is_the_priority_of_the_private_threads_alone, 5) {
  static const int nices[] = {19, 1, 0, -1, -20};
  int priority;

  fixture_start((uvs_options_t){.nice = nices[_i]});
  REQUIRE_OK(call_on_worker(0, get_priority, &priority));
  REQUIRE_EQ(priority, THREAD_PRIORITY_LOWEST + _i);
  REQUIRE_EQ(GetThreadPriority(GetCurrentThread()), THREAD_PRIORITY_NORMAL);
  fixture_finish();
}
#endif

#if HAS_LINUX_NICE
#include <sys/resource.h>
#include <sys/syscall.h>

/* On Linux each thread has a nice value of its own. */
static int own_nice(void) {
  return getpriority(PRIO_PROCESS, (id_t) own_thread_id());
}

static int get_nice(uvs_task_t* task) {
  (void) task;
  return own_nice();
}

TEST_EACH(nice_is_inherited_or_set_on_the_private_threads_alone, 2) {
  int inherited = own_nice() < 18 ? own_nice() + 1 : own_nice();

  REQUIRE_OK(setpriority(PRIO_PROCESS, (id_t) own_thread_id(), inherited));
  fixture_start((uvs_options_t){.nice = _i ? 19 : 0});
  REQUIRE_EQ(call_on_worker(0, get_nice, NULL), _i ? 19 : inherited);
  REQUIRE_EQ(call_on_worker(1, get_nice, NULL), _i ? 19 : inherited);
  REQUIRE_EQ(own_nice(), inherited);
  fixture_finish();
}

/* From here on, neither this thread nor those it starts may lower their nice
 * value. The user stays the same, or LeakSanitizer could not stop them. */
static void give_up_privileges(void) {
  const struct rlimit none = {0, 0};
  /* As in capset(2): version 3 and this thread; two sets of three masks. */
  uint32_t self[] = {0x20080522, 0};
  uint32_t nothing[6] = {0};

  REQUIRE_OK(setrlimit(RLIMIT_NICE, &none));
  REQUIRE_EQ(syscall(SYS_capset, self, nothing), 0);
}

/* As under nice(1), or when a nicer thread's task is the first to need it. */
TEST_EACH(a_thread_that_is_born_nicer_than_asked_stays_so, 2) {
  give_up_privileges();
  REQUIRE_OK(setpriority(PRIO_PROCESS, (id_t) own_thread_id(), 19));
  fixture_start((uvs_options_t){.nice = 5, .flags = _i ? UVS_LAZY_START : 0});
  REQUIRE_EQ(call_on_worker(0, get_nice, NULL), 19);
  fixture_finish();
}

TEST(a_negative_nice_needs_the_privilege) {
  uvs_options_t options = {.nice = -20, .flags = UVS_OWN_HOST};
  uvs_sched_t* sched;

  give_up_privileges();
  REQUIRE_OK(setpriority(PRIO_PROCESS, (id_t) own_thread_id(), 19));
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EACCES);
}

static void record_nice(uv_work_t* req) {
  *(int*) req->data = own_nice();
}

static int use_global_pool(uvs_task_t* task) {
  return uv_queue_work(uvs_current_loop(), task->data, record_nice, NULL);
}

/* The pool's threads take after whichever thread uses it first. */
TEST(a_nice_value_that_is_not_allowed_fails_the_creation) {
  const uid_t user = geteuid();
  const struct rlimit none = {0, 0};
  uvs_options_t options = {.nice = -20};
  uvs_sched_t* sched;

  fixture_start_loop();
  options.host = fx.loop;
  REQUIRE_OK(setrlimit(RLIMIT_NICE, &none));
  /* Root is allowed any. */
  REQUIRE_OK(seteuid(user == 0 ? 65534 : user));
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EACCES);
  REQUIRE_OK(seteuid(user));
  fixture_finish();
}

TEST(a_niced_thread_does_not_nice_the_global_pool) {
  int nice = 100;
  uv_work_t req = {.data = &nice};

  fixture_start((uvs_options_t){.nice = 19});
  REQUIRE_OK(call_on_worker(0, use_global_pool, &req));
  fixture_finish();
  REQUIRE_EQ(nice, own_nice());
}
#else
SKIP(nice_is_inherited_or_set_on_the_private_threads_alone, HAS_LINUX_NICE)
SKIP(a_thread_that_is_born_nicer_than_asked_stays_so, HAS_LINUX_NICE)
SKIP(a_negative_nice_needs_the_privilege, HAS_LINUX_NICE)
SKIP(a_nice_value_that_is_not_allowed_fails_the_creation, HAS_LINUX_NICE)
SKIP(a_niced_thread_does_not_nice_the_global_pool, HAS_LINUX_NICE)
#endif

#ifdef _WIN32
/* The task of such a thread would never end if the thread died. */
TEST(no_thread_starts_whose_death_would_go_unnoticed) {
  uvs_sched_t* sched;

  while (FlsAlloc(NULL) != FLS_OUT_OF_INDEXES)
    continue;
  REQUIRE_EQ(uvs_sched_create(&sched, NULL), UV_EAGAIN);
}
#endif

#if HAS_SIGNALS
static int is_blocked(int number) {
  sigset_t mask;

  REQUIRE_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
  return sigismember(&mask, number);
}

static int check_mask(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  REQUIRE(is_blocked(SIGINT) && is_blocked(SIGTERM) && is_blocked(SIGHUP));
  REQUIRE(is_blocked(SIGCHLD) && is_blocked(SIGUSR1) && is_blocked(SIGPIPE));
  /* A crash must still reach the program's handler. */
  REQUIRE(!is_blocked(SIGSEGV) && !is_blocked(SIGBUS));
  REQUIRE(!is_blocked(SIGFPE) && !is_blocked(SIGILL));
  return 0;
}

TEST(asynchronous_signals_are_blocked_on_the_private_threads_alone) {
  sigset_t mask;

  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR2);
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, &mask, NULL));
  fixture_start((uvs_options_t){.on_thread_start = check_mask});
  REQUIRE(is_blocked(SIGUSR2) && !is_blocked(SIGINT) && !is_blocked(SIGPIPE));
  fixture_finish();
}

static int write_to_closed_pipe(uvs_task_t* task) {
  uv_buf_t byte = uv_buf_init(task->data, 1);
  uv_file ends[2];
  uv_fs_t req;
  int err;

  REQUIRE_OK(uv_pipe(ends, 0, 0));
  close(ends[0]);
  err = uv_fs_write(NULL, &req, ends[1], &byte, 1, -1, NULL);
  uv_fs_req_cleanup(&req);
  close(ends[1]);
  return err;
}

TEST_EACH(a_write_to_a_closed_peer_is_an_error_and_not_the_end,
          SIGPIPE_GOES_TO_THE_WRITER) {
  char byte = 0;

  REQUIRE(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(call_on_worker(0, write_to_closed_pipe, &byte), UV_EPIPE);
  fixture_finish();
}
#else
SKIP(asynchronous_signals_are_blocked_on_the_private_threads_alone, HAS_SIGNALS)
SKIP(a_write_to_a_closed_peer_is_an_error_and_not_the_end, HAS_SIGNALS)
#endif
