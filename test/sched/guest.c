/* The library is a good guest in its process. */
#include <signal.h>
#include <stdlib.h>

#include "os/cpu_clock.h"
#include "support/kinds.h"

static atomic_int allocations;

/* NOLINTBEGIN: the names are those of the sanitizers and of glibc. */
#if WITH_ASAN || WITH_TSAN
int __sanitizer_install_malloc_and_free_hooks(void (*)(const void*, size_t),
                                              void (*)(const void*));

static void on_malloc(const void* memory, size_t size) {
  (void) memory;
  (void) size;
  allocations++;
}

static void on_free(const void* memory) {
  (void) memory;
}

static void count_allocations(void) {
  REQUIRE(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free));
}
#elif HAS_GLIBC
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) {
  allocations++;
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) {
  allocations++;
  return __libc_calloc(count, size);
}

void* realloc(void* memory, size_t size) {
  allocations++;
  return __libc_realloc(memory, size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  allocations++;
  return __libc_memalign(alignment, size);
}

static void count_allocations(void) {}
#else
static void* counted_realloc(void* memory, size_t size) {
  allocations++;
  return realloc(memory, size);
}

static void* counted_malloc(size_t size) {
  return counted_realloc(NULL, size);
}

static void* counted_calloc(size_t count, size_t size) {
  allocations++;
  return calloc(count, size);
}

static void count_allocations(void) {
  REQUIRE_OK(uv_replace_allocator(
      counted_malloc, counted_realloc, counted_calloc, free));
  REQUIRE_OK(uvs_replace_allocator(
      counted_malloc, counted_realloc, counted_calloc, free));
}
#endif
/* NOLINTEND */

static int yield_once(uvs_task_t* task) {
  return ++((probe_t*) task)->works % 2 ? UVS_YIELD : 0;
}

static void run_every_kind_of_task(int count) {
  static probe_t probes[30000];

  REQUIRE(count <= COUNT_OF(probes));
  block_threads(2);
  for (int i = 0; i < count; i++) {
    probe_t* probe = &probes[i];
    uvs_executor_t* executor = executor_of_kind(i % 3);

    *probe = (probe_t){.task.reply_to = executor_of_kind(i / 3 % 3)};
    if (i % 4 == 0)
      REQUIRE_OK(probe_post(executor, probe));
    else if (i % 4 == 1)
      REQUIRE_OK(uvs_when_room(fx.sched, &probe->task, probe_done));
    else
      REQUIRE_OK(uvs_submit(executor, &probe->task, yield_once, probe_done));
    if (i % 4 == 3)
      REQUIRE_OK(uvs_cancel(&probe->task));
  }
  unblock_threads();
  for (int i = 0; i < count; i++)
    RUN_UNTIL(i % 4 == 0 ? probes[i].works : probes[i].dones);
}

static atomic_int passes;

static void count_pass(uv_handle_t* handle) {
  (void) handle;
  passes++;
}

static void ask_for_a_pass(void* idle) {
  REQUIRE_OK(uv_idle_init(uvs_current_loop(), idle));
  uv_close(idle, count_pass);
}

/* libuv's poll() back end allocates in a loop's first pass. */
static void run_each_private_loop(void) {
  uv_idle_t idles[2];

  for (int i = 0; i < COUNT_OF(idles); i++)
    call_on(uvs_worker(fx.sched, (uint64_t) i), ask_for_a_pass, &idles[i]);
  WAIT_UNTIL(passes == COUNT_OF(idles));
}

TEST(tasks_allocate_nothing) {
  int before;

  count_allocations();
  before = allocations;
  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE(allocations > before);
  run_each_private_loop();
  run_every_kind_of_task(36);
  before = allocations;
  run_every_kind_of_task(30000);
  REQUIRE_EQ(allocations, before);
  fixture_finish();
}

static uvs__cpu_clock_t clocks[2];

static void note_clock(void* clock) {
  *(uvs__cpu_clock_t*) clock = uvs__cpu_clock_self();
}

static uint64_t cpu_time(void) {
  return uvs__cpu_clock_read(clocks[0]) + uvs__cpu_clock_read(clocks[1]);
}

static int all_sleep_through(uint64_t ms) {
  uint64_t before = cpu_time();

  run_host_for(ms);
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  return cpu_time() == before;
}

TEST(idle_threads_do_not_wake) {
  fixture_start((uvs_options_t){.threads = 2});
  run_every_kind_of_task(1000);
  for (int i = 0; i < 2; i++)
    call_on(uvs_worker(fx.sched, (uint64_t) i), note_clock, &clocks[i]);
  /* They take a moment to settle. */
  WAIT_UNTIL(all_sleep_through(20) && all_sleep_through(1100));
  fixture_finish();
}

static int set_loop_data(uv_loop_t* loop, int index, void* data) {
  (void) index;
  REQUIRE(loop->data == NULL);
  loop->data = data;
  return 0;
}

static void check_loop_data(uv_loop_t* loop, int index, void* data) {
  (void) index;
  REQUIRE(loop->data == data);
}

TEST(loop_data_is_the_users) {
  uvs_options_t options = {
      .threads = 2,
      .flags = UVS_BLOCKING,
      .on_thread_start = set_loop_data,
      .on_thread_stop = check_loop_data,
      .data = &options,
  };
  uvs_executor_t* attached;

  fixture_start_loop();
  fx.loop->data = &options;
  options.host = fx.loop;
  REQUIRE_OK(uvs_sched_create(&fx.sched, &options));
  fx.pool = uvs_pool(fx.sched);
  fx.host = uvs_host(fx.sched);
  REQUIRE_OK(uvs_loop_attach(&attached, fx.loop));
  run_every_kind_of_task(36);
  REQUIRE_OK(uvs_executor_close(attached, NULL, NULL));
  fixture_close(UVS_FOREVER);
  RUN_UNTIL(fx.closed);
  REQUIRE(fx.loop->data == &options);
  fixture_finish();
}

#if HAS_SIGNALS
static int count_variables(void) {
  uv_env_item_t* variables;
  int count;

  REQUIRE_OK(uv_os_environ(&variables, &count));
  uv_os_free_environ(variables, count);
  return count;
}

TEST(signal_handlers_and_the_environment_are_left_alone) {
  struct sigaction before[SIGSYS + 1];
  int variables = count_variables();

  for (int number = 1; number <= SIGSYS; number++)
    REQUIRE_OK(sigaction(number, NULL, &before[number]));
  fixture_start((uvs_options_t){.threads = 2, .nice = HAS_NICE ? 19 : 0});
  run_every_kind_of_task(36);
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction now;

    REQUIRE_OK(sigaction(number, NULL, &now));
    REQUIRE(now.sa_handler == before[number].sa_handler);
  }
  REQUIRE_EQ(count_variables(), variables);
  fixture_finish();
}
#else
SKIP(signal_handlers_and_the_environment_are_left_alone, HAS_SIGNALS)
#endif
