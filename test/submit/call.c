/* uvs_call(), and the cache of the tasks that it lends. */
#include <stdlib.h>

#include "support/abandon.h"

/* What task.h promises. */
enum { MOST_KEPT = 2520 };

static atomic_int allocations;
static atomic_int blocks;
static atomic_int out_of_memory;

static void* count_block(void* block) {
  allocations++;
  blocks++;
  return block;
}

static void* counting_malloc(size_t size) {
  return out_of_memory ? NULL : count_block(malloc(size));
}

static void* counting_calloc(size_t count, size_t size) {
  return count_block(calloc(count, size));
}

static void counting_free(void* block) {
  blocks -= block != NULL;
  free(block);
}

static void count_blocks(void) {
  REQUIRE_OK(uvs_replace_allocator(
      counting_malloc, realloc, counting_calloc, counting_free));
}

static void raise_count(void* count) {
  ++*(atomic_int*) count;
}

static void note_place(void* probe) {
  probe_work(probe);
}

enum { KIND_SERIAL = KIND_HOST + 1, KIND_ATTACHED, KINDS };

static uvs_executor_t* open_executor(int kind) {
  uvs_executor_t* executor = executor_of_kind(kind);

  if (kind == KIND_SERIAL)
    REQUIRE_OK(uvs_serial_create(&executor, fx.sched));
  if (kind == KIND_ATTACHED)
    REQUIRE_OK(uvs_loop_attach(&executor, fx.loop));
  return executor;
}

static void finish_with(uvs_executor_t* executor, int kind) {
  if (kind >= KIND_SERIAL)
    REQUIRE_OK(uvs_executor_close(executor, NULL, NULL));
  fixture_finish();
  /* A thread lets go of the scheduler's memory as it ends. */
  WAIT_UNTIL(blocks == 0);
}

TEST_EACH(calls_run_in_order_with_their_argument_and_context, KINDS) {
  probe_t probes[100] = {0};
  uvs_executor_t* executor;

  fixture_start((uvs_options_t){.threads = 1});
  executor = open_executor(_i);
  for (int i = 0; i < COUNT_OF(probes); i++) {
    uvs_context_set((uint64_t) i);
    REQUIRE_OK(uvs_call(executor, note_place, &probes[i]));
  }
  RUN_UNTIL(probes[COUNT_OF(probes) - 1].works);

  for (int i = 0; i < COUNT_OF(probes); i++) {
    REQUIRE_EQ(probes[i].works, 1);
    REQUIRE(probes[i].work.context == (uint64_t) i);
    REQUIRE_EQ(probes[i].work.order, i + 1);
  }
  finish_with(executor, _i);
}

/* All of them wait at one time. */
static void call_in_a_burst(uvs_executor_t* executor, int count) {
  atomic_int calls = 0;

  block_threads(1);
  for (int i = 0; i < count; i++)
    REQUIRE_OK(uvs_call(executor, raise_count, &calls));
  unblock_threads();
  RUN_UNTIL(calls == count);
}

TEST_EACH(a_steady_stream_allocates_nothing, KINDS) {
  uvs_executor_t* executor;
  int before;

  count_blocks();
  fixture_start((uvs_options_t){.threads = 1});
  executor = open_executor(_i);
  /* More than the rest, as the consumer keeps a few to itself. */
  call_in_a_burst(executor, 1200);

  before = allocations;
  for (int round = 0; round < 20; round++)
    call_in_a_burst(executor, 1000);
  REQUIRE_EQ(allocations, before);
  finish_with(executor, _i);
}

TEST_EACH(the_memory_of_a_burst_is_given_back, KINDS) {
  uvs_executor_t* executor;
  int before;

  count_blocks();
  fixture_start((uvs_options_t){.threads = 1});
  executor = open_executor(_i);
  before = blocks;
  call_in_a_burst(executor, 20 * MOST_KEPT);
  ck_assert_int_le(blocks - before, MOST_KEPT);
  finish_with(executor, _i);
}

TEST(a_refused_call_never_runs_and_keeps_no_memory) {
  atomic_int calls = 0;
  int before;

  count_blocks();
  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_REJECT});
  block_threads(1);
  REQUIRE_OK(uvs_call(fx.pool, raise_count, &calls));

  before = blocks;
  REQUIRE_EQ(uvs_call(NULL, raise_count, &calls), UV_EINVAL);
  REQUIRE_EQ(uvs_call(fx.pool, NULL, &calls), UV_EINVAL);
  REQUIRE_EQ(uvs_call(fx.pool, raise_count, &calls), UV_EAGAIN);
  out_of_memory = 1;
  REQUIRE_EQ(uvs_call(fx.pool, raise_count, &calls), UV_ENOMEM);
  out_of_memory = 0;
  fixture_close(UVS_FOREVER);
  REQUIRE_EQ(uvs_call(fx.pool, raise_count, &calls), UV_ESHUTDOWN);
  REQUIRE_EQ(blocks, before);

  finish_with(fx.pool, KIND_POOL);
  REQUIRE_EQ(calls, 1);
}

TEST(a_full_queue_may_run_it_on_the_caller) {
  probe_t probes[2] = {0};

  count_blocks();
  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_CALLER_RUNS});
  block_threads(1);
  REQUIRE_OK(uvs_call(fx.pool, note_place, &probes[0]));
  REQUIRE_OK(uvs_call(fx.pool, note_place, &probes[1]));
  REQUIRE(probes[1].works == 1 && on_this_thread(&probes[1].work));
  finish_with(fx.pool, KIND_POOL);
}

static void call_get_stuck(void* arg) {
  (void) arg;
  get_stuck();
}

static void call_note_user_code(void* arg) {
  (void) arg;
  note_user_code();
}

/* LeakSanitizer would see the tasks of the calls that never run. */
TEST(calls_that_are_given_up_on_return_their_tasks) {
  abandon_start();
  REQUIRE_OK(uvs_call(uvs_worker(fx.sched, 0), call_get_stuck, NULL));
  for (int i = 0; i < 100; i++)
    REQUIRE_OK(uvs_call(uvs_worker(fx.sched, 0), call_note_user_code, NULL));
  abandon_finish();
}

/* More threads than the cache has shards. */
enum { PRODUCERS = 12, CALLS_EACH = 5000 };

static void call_often(void* calls) {
  for (int i = 0; i < CALLS_EACH; i++)
    REQUIRE_OK(uvs_call(fx.pool, raise_count, calls));
}

TEST(each_call_of_many_producers_runs_once) {
  atomic_int calls[PRODUCERS] = {0};
  uv_thread_t threads[PRODUCERS];

  count_blocks();
  fixture_start((uvs_options_t){.threads = 2, .queue_capacity = 4000});
  for (int i = 0; i < PRODUCERS; i++)
    threads[i] = thread_start(call_often, &calls[i]);
  for (int i = 0; i < PRODUCERS; i++)
    thread_join(threads[i]);
  finish_with(fx.pool, KIND_POOL);

  for (int i = 0; i < PRODUCERS; i++)
    REQUIRE_EQ(calls[i], CALLS_EACH);
}
