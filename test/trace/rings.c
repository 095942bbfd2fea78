/* The recorder's life, and the bounds on its memory and its cost. */
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"
#include "support/interpose.h"
#include "support/trace.h"
#include "trace/event.h"

#if HAS_POSIX
#include <sys/wait.h>
#endif

static void run_task(void* label) {
  probe_t probe = {.task.label = label};

  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
}

TEST(it_holds_what_came_between_a_start_and_a_stop) {
  REQUIRE_EQ(uvs_trace_json(NULL), UV_EINVAL);
  REQUIRE_EQ(uvs_trace_start((1 << 24) + 1), UV_EINVAL);
  REQUIRE_EQ(uvs_trace_start(SIZE_MAX), UV_EINVAL);
  uvs_trace_stop();
  fixture_start((uvs_options_t){.threads = 1});
  run_task("before");
  REQUIRE_TRACE("threads == []");

  for (int i = 0; i < 2; i++) {
    REQUIRE_OK(uvs_trace_start(0));
    REQUIRE_EQ(uvs_trace_start(0), UV_EALREADY);
    run_task("during");
    uvs_trace_stop();
    run_task("after");
    REQUIRE_TRACE("spans | map(select(.cat == \"work\").name) == [\"during\"]");
  }

  uvs_trace_clear();
  REQUIRE_TRACE("threads == []");
  fixture_finish();
}

TEST_EACH(a_thread_keeps_its_latest_events, 3) {
  static const size_t sizes[] = {1, 7, 600};
  char query[128];

  REQUIRE_OK(uvs_trace_start(sizes[_i]));
  fixture_start((uvs_options_t){.threads = 1});
  for (int i = 0; i < 350; i++) {
    probe_t probe = {.task.label = i == 349 ? "last" : "early"};

    REQUIRE_OK(probe_schedule(fx.pool, &probe, 100000));
    REQUIRE_OK(uvs_cancel(&probe.task));
    if (i == 349)
      uvs_trace_stop();
    while (probe.dones == 0)
      uv_run(fx.loop, UV_RUN_NOWAIT);
  }
  fixture_finish();
  snprintf(query,
           sizeof(query),
           "spans | length <= %zu, length > %zu / 2, max_by(.ts).name == "
           "\"dropped: last\"",
           sizes[_i],
           sizes[_i]);
  REQUIRE_TRACE(query);
  REQUIRE_TRACE("threads[0].args.events_lost > 1000");
}

static atomic_int short_of_memory;
static atomic_int allocations_left = -1;
static atomic_int rings_allocated;

enum { EVENTS = 1000, RING_BYTES = EVENTS * sizeof(uvs__trace_event_t) };

static int may_allocate(void) {
  return allocations_left < 0 ||
         (allocations_left > 0 && allocations_left-- > 0);
}

static void* counting_malloc(size_t size) {
  rings_allocated += size == RING_BYTES;
  return (size == RING_BYTES && short_of_memory) || !may_allocate()
             ? NULL
             : malloc(size);
}

static void* counting_realloc(void* memory, size_t size) {
  return may_allocate() ? realloc(memory, size) : NULL;
}

static void* counting_calloc(size_t count, size_t size) {
  return may_allocate() ? calloc(count, size) : NULL;
}

static void start_counting(void) {
  REQUIRE_OK(uvs_replace_allocator(
      counting_malloc, counting_realloc, counting_calloc, free));
  REQUIRE_OK(uvs_trace_start(EVENTS));
  fixture_start((uvs_options_t){.threads = 1});
}

static void do_nothing(uvs_task_t* task) {
  (void) task;
}

static void post_task(void* task) {
  REQUIRE_OK(uvs_post(fx.pool, task, do_nothing));
}

TEST(threads_that_come_and_go_leave_a_bounded_number_of_rings) {
  static uvs_task_t tasks[40];
  probe_t first = {.task.label = "first"};

  /* The two threads that stay get their rings before any is reused. */
  start_counting();
  REQUIRE_OK(probe_submit(fx.pool, &first));
  RUN_UNTIL(first.dones == 1);
  tasks[39].label = "last";
  for (int i = 0; i < COUNT_OF(tasks); i++)
    run_on_plain_thread(post_task, &tasks[i]);
  fixture_finish();
  REQUIRE_TRACE("(named(\"submit: task\") | length) == 15, one(\"submit: "
                "last\").flow_out,"
                "(threads | length) <= 18");
}

TEST(a_thread_with_no_memory_counts_what_it_loses) {
  short_of_memory = 1;
  start_counting();
  run_task("x");
  run_task("x");
  fixture_finish();
  REQUIRE_EQ(rings_allocated, 2);
  REQUIRE_TRACE(
      "spans == [], (threads | length == 2, all(.args.events_lost >= 4))");
}

TEST(a_reader_with_no_memory_gets_an_error) {
  uv_buf_t text;
  int err = UV_ENOMEM;
  int allowed;

  start_counting();
  run_task("x");
  fixture_finish();
  for (allowed = 0; err != 0; allowed++) {
    allocations_left = allowed;
    err = uvs_trace_json(&text);
    REQUIRE(err == 0 ||
            (err == UV_ENOMEM && text.base == NULL && text.len == 0));
  }
  REQUIRE(allowed > 5);
  REQUIRE_JSON(text.base, "one(\"x\").flow_in");
  uvs_free(text.base);
}

static atomic_int stop;
static atomic_int hops;

static void hop(uvs_task_t* task) {
  hops++;
  if (!stop)
    REQUIRE_OK(uvs_post(fx.pool, task, hop));
}

static void start_hopping(void) {
  static uvs_task_t tasks[] = {{.label = "aaaaaaaa"}, {.label = "bbb"}};

  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < COUNT_OF(tasks); i++)
    REQUIRE_OK(uvs_post(fx.pool, &tasks[i], hop));
}

static void await_hops(int count) {
  int until = hops + count;

  WAIT_UNTIL(hops >= until);
}

TEST(it_can_be_read_restarted_and_cleared_while_threads_record) {
  uv_buf_t texts[6];

  start_hopping();
  for (int i = 0; i < COUNT_OF(texts); i++) {
    REQUIRE_OK(uvs_trace_start(300 + 20 * (size_t) i));
    await_hops(500);
    REQUIRE_OK(uvs_trace_json(&texts[i]));
    if (i % 2 == 0)
      uvs_trace_stop();
    else
      uvs_trace_clear();
  }
  stop = 1;
  fixture_finish();

  for (int i = 0; i < COUNT_OF(texts); i++) {
    REQUIRE_JSON(texts[i].base,
                 "spans | map(.name | ltrimstr(\"submit: \")) |"
                 "all(. == \"aaaaaaaa\" or . == \"bbb\")");
    uvs_free(texts[i].base);
  }
}

#if HAS_FORK
static void record_in_child(void) {
  uvs_task_t task = {.label = "child"};
  uvs_executor_t* attached;
  uv_loop_t loop;
  uv_buf_t text;

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uvs_loop_attach(&attached, &loop));
  REQUIRE_OK(uvs_post(attached, &task, do_nothing));
  REQUIRE_OK(uvs_trace_json(&text));
  _exit(strstr(text.base, "submit: child") == NULL ||
        strstr(text.base, "bbb") != NULL);
}

static void fork_and_record(void* arg) {
  static uvs_task_t task = {.label = "bbb"};

  (void) arg;
  post_task(&task);
  for (int i = 0; i < 10; i++) {
    pid_t child = fork();
    int status;

    if (child == 0)
      record_in_child();
    REQUIRE_EQ(waitpid(child, &status, 0), child);
    REQUIRE_OK(status);
  }
}

TEST(a_forked_child_has_only_its_own_events_and_no_lock_of_its_parents) {
  REQUIRE_OK(uvs_trace_start(100));
  start_hopping();
  await_hops(100);
  run_on_plain_thread(fork_and_record, NULL);
  stop = 1;
  fixture_finish();
}
#else
SKIP(a_forked_child_has_only_its_own_events_and_no_lock_of_its_parents,
     HAS_FORK)
#endif

static _Thread_local int clock_reads;

INTERPOSE(uv_hrtime);
uint64_t interposed_uv_hrtime(void) {
  clock_reads++;
  return REAL(uv_hrtime)();
}

static int do_no_work(uvs_task_t* task) {
  (void) task;
  return 0;
}

static void ignore_done(uvs_task_t* task, int status) {
  (void) task, (void) status;
}

/* The remainder is what the slices and the passes of the loop read. */
TEST_EACH(a_task_costs_three_clock_reads, 2) {
  static uvs_task_t tasks[1000];
  int reads;

  REQUIRE_OK(uvs_trace_start(0));
  fixture_start((uvs_options_t){.threads = 1, .spin_us = UVS_OFF});
  clock_reads = 0;
  for (int i = 0; i < COUNT_OF(tasks); i++)
    REQUIRE_OK(_i == 0
                   ? uvs_post(fx.host, &tasks[i], do_nothing)
                   : uvs_submit(fx.host, &tasks[i], do_no_work, ignore_done));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  reads = clock_reads;
  fixture_finish();
  REQUIRE_EQ(reads / COUNT_OF(tasks), 3);
}
