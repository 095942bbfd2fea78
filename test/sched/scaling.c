/* An operation costs the same among ten times as many objects.
 *
 * The cost is counted, not timed: it is the number of the library's allocations
 * that the operation touches. Each allocation lies alone in shared memory,
 * which keeps its contents when its pages are unmapped. After that, the first
 * touch of each allocation is one page fault, and the kernel counts those. */
#include "support/test.h"

#if HAS_LINUX_CALLS
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/bare_loop.h"

/* A fault maps the neighbours too, within an aligned block of this size. */
#define BLOCK ((size_t) 64 * 1024)
#define ARENA (24000 * BLOCK)

enum { HEADER = 64, SAMPLES = 9 };

static char* arena;
static atomic_size_t used;

static void* arena_malloc(size_t size) {
  const size_t span = (HEADER + size + BLOCK - 1) / BLOCK * BLOCK;
  const size_t at = atomic_fetch_add(&used, span);

  REQUIRE(at + span <= ARENA);
  memcpy(arena + at, &size, sizeof(size));
  return arena + at + HEADER;
}

/* No memory is used twice, so it is zero already. */
static void* arena_calloc(size_t count, size_t size) {
  return arena_malloc(count * size);
}

static void* arena_realloc(void* old, size_t size) {
  void* fresh = arena_malloc(size);
  size_t old_size;

  if (old == NULL)
    return fresh;
  memcpy(&old_size, (char*) old - HEADER, sizeof(old_size));
  return memcpy(fresh, old, old_size < size ? old_size : size);
}

static void arena_free(void* memory) {
  (void) memory;
}

static long faults(void) {
  struct rusage usage;

  REQUIRE_OK(getrusage(RUSAGE_THREAD, &usage));
  return usage.ru_minflt;
}

static void start(void) {
  arena = mmap(NULL,
               ARENA,
               PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE,
               -1,
               0);
  REQUIRE(arena != MAP_FAILED);
  REQUIRE_OK(uvs_replace_allocator(
      arena_malloc, arena_realloc, arena_calloc, arena_free));
  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = UVS_OFF});
}

static int compare_longs(const void* a, const void* b) {
  return (int) (*(const long*) a - *(const long*) b);
}

/* The median, since a table may have to grow now and then. */
static long cost_of(void (*operation)(void)) {
  long costs[SAMPLES];

  for (int i = 0; i < SAMPLES; i++) {
    REQUIRE_OK(madvise(arena, used, MADV_DONTNEED));
    costs[i] = -faults();
    operation();
    costs[i] += faults();
  }
  qsort(costs, SAMPLES, sizeof(costs[0]), compare_longs);
  return costs[SAMPLES / 2];
}

/* The allowance is for structures whose depth grows with the logarithm. */
static void require_same_cost(void (*add)(void),
                              void (*operation)(void),
                              int few) {
  long among_few;
  long among_many;

  for (int i = 0; i < few; i++)
    add();
  among_few = cost_of(operation);
  for (int i = few; i < 10 * few; i++)
    add();
  among_many = cost_of(operation);
  ck_assert_int_gt(among_few, 0);
  ck_assert_int_le(among_many, among_few + among_few / 2 + 8);
}

enum { FEW = 20, MOST = 10 * FEW + 2 * SAMPLES };

static int count;
static int same_name;
static uvs_sched_t* scheds[MOST];

static void create_scheduler(void) {
  char name[16];

  snprintf(name, sizeof(name), "n%d", same_name ? 0 : count);
  scheds[count++] = sched_create_on(
      fx.loop, (uvs_options_t){.name = name, .flags = UVS_LAZY_START});
}

TEST_EACH(creating_a_scheduler, 2) {
  same_name = _i;
  start();
  require_same_cost(create_scheduler, create_scheduler, FEW);
  while (count > 0)
    REQUIRE_OK(uvs_sched_close(scheds[--count], 0, NULL, NULL));
  fixture_finish();
}

static uvs_meter_t* meters[MOST];

static void create_meter(void) {
  char text[16];

  snprintf(text, sizeof(text), "n%d", count);
  REQUIRE_OK(uvs_meter_create(
      &meters[count++],
      fx.sched,
      &(uvs_meter_options_t){.name = same_name ? "calls" : text,
                             .help = "Calls.",
                             .label_name = "peer",
                             .label_value = text}));
}

TEST_EACH(creating_a_meter, 2) {
  same_name = _i;
  start();
  require_same_cost(create_meter, create_meter, FEW);
  while (count > 0)
    uvs_meter_destroy(meters[--count]);
  fixture_finish();
}

/* Enough to fill a table of a fixed thousand buckets many times over. */
enum { FEW_REQUESTS = 2200 };

static uv_work_t reqs[10 * FEW_REQUESTS];
static int oldest_first;

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void queue_request(void) {
  REQUIRE_OK(
      uvs_queue_work(fx.pool, fx.loop, &reqs[count++], do_nothing, NULL));
}

static void cancel_request(void) {
  static int cancelled;
  const int index = oldest_first ? cancelled : count - 1 - cancelled;

  cancelled++;
  REQUIRE_OK(uvs_cancel_work(fx.pool, &reqs[index]));
}

TEST_EACH(cancelling_a_request, 2) {
  oldest_first = _i;
  start();
  block_threads(1);
  require_same_cost(queue_request, cancel_request, FEW_REQUESTS);
  fixture_finish();
}
#else
SKIP(creating_a_scheduler, HAS_LINUX_CALLS)
SKIP(creating_a_meter, HAS_LINUX_CALLS)
SKIP(cancelling_a_request, HAS_LINUX_CALLS)
#endif
