#include "script.h"

#if HAS_LINUX_CALLS
#include <dlfcn.h>
#endif

enum { MOST_LENT = 256, MOST_BLOCKS = 1024 };

uv_loop_t* main_loop;

void script_fail(const char* file, int line, const char* what) {
  printf("%s:%d: failed: %s\n", file, line, what);
  fflush(stdout);
  _Exit(EXIT_FAILURE);
}

const char* outcome(ssize_t status) {
  return status >= 0 ? "ok" : uv_err_name((int) status);
}

static uv_buf_t lent[MOST_LENT];
static int lent_count;

void* lend(const void* bytes, size_t size) {
  char* copy = malloc(size);

  MUST(copy != NULL && lent_count < MOST_LENT);
  lent[lent_count++] = uv_buf_init(copy, (unsigned) size);
  return memcpy(copy, bytes, size);
}

const char* lend_text(const char* text) {
  return lend(text, strlen(text) + 1);
}

void expire_lent(void) {
  while (lent_count > 0) {
    uv_buf_t* copy = &lent[--lent_count];

    for (size_t i = 0; i < copy->len; i++)
      ((volatile char*) copy->base)[i] = 0;
    free(copy->base);
  }
}

void drain(void) {
  expire_lent();
  MUST(uv_run(main_loop, UV_RUN_DEFAULT) == 0);
}

static uv_mutex_t blocks_mutex;
static void* blocks[MOST_BLOCKS];
static long block_count;
/* Some versions of libuv pass it what realpath() and scandir() allocate. */
static int foreign_blocks;
static _Thread_local int allocation_fails;

static void* remember(void* block) {
  uv_mutex_lock(&blocks_mutex);
  MUST(block != NULL && block_count < MOST_BLOCKS);
  blocks[block_count++] = block;
  uv_mutex_unlock(&blocks_mutex);
  return block;
}

static void forget(const void* block) {
  long i = 0;

  if (block == NULL)
    return;
  uv_mutex_lock(&blocks_mutex);
  while (i < block_count && blocks[i] != block)
    i++;
  if (i < block_count)
    blocks[i] = blocks[--block_count];
  else
    foreign_blocks++;
  uv_mutex_unlock(&blocks_mutex);
}

static void* tracked_malloc(size_t size) {
  int fails = allocation_fails;

  allocation_fails = 0;
  return fails ? NULL : remember(malloc(size));
}

static void* tracked_realloc(void* block, size_t size) {
  forget(block);
  return remember(realloc(block, size));
}

static void* tracked_calloc(size_t count, size_t size) {
  return remember(calloc(count, size));
}

static void tracked_free(void* block) {
  forget(block);
  free(block);
}

long allocated_blocks(void) {
  long count;

  uv_mutex_lock(&blocks_mutex);
  count = block_count;
  uv_mutex_unlock(&blocks_mutex);
  return count;
}

void fail_next_allocation(void) {
  allocation_fails = 1;
}

static uv_sem_t libuv_pool_gate;

static void wait_at_gate(uv_work_t* req) {
  (void) req;
  uv_sem_wait(&libuv_pool_gate);
}

typedef int (*queue_work_t)(uv_loop_t*,
                            uv_work_t*,
                            uv_work_cb,
                            uv_after_work_cb);

#if HAS_LINUX_CALLS
/* The launcher replaces the name for the whole process. */
static queue_work_t libuvs_own_queue_work(void) {
  void* libuv = dlopen("libuv.so.1", RTLD_LAZY | RTLD_NOLOAD);

  MUST(libuv != NULL);
  return __extension__(queue_work_t) dlsym(libuv, "uv_queue_work");
}
#else
#undef uv_queue_work
UV_EXTERN int uv_queue_work(uv_loop_t*,
                            uv_work_t*,
                            uv_work_cb,
                            uv_after_work_cb);

static queue_work_t libuvs_own_queue_work(void) {
  return uv_queue_work;
}
#endif

/* Runs the scenario while libuv's own pool is stuck, so that it never ends if
 * one of its requests goes there. */
static void run_without_libuv_pool(void (*scenario)(void)) {
  queue_work_t queue_work = libuvs_own_queue_work();
  uv_loop_t other;
  uv_work_t req;

  MUST(uv_sem_init(&libuv_pool_gate, 0) == 0 && uv_loop_init(&other) == 0);
  MUST(queue_work(&other, &req, wait_at_gate, NULL) == 0);
  scenario();
  uv_sem_post(&libuv_pool_gate);
  MUST(uv_run(&other, UV_RUN_DEFAULT) == 0 && uv_loop_close(&other) == 0);
}

/* script SCENARIO [isolated] */
int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"files", scenario_files},
                   {"directories", scenario_directories},
                   {"failures", scenario_failures},
                   {"bad_arguments", scenario_bad_arguments},
                   {"lookups", scenario_lookups},
                   {"work", scenario_work},
                   {"cancel", scenario_cancel},
                   {"loops", scenario_loops}};
  size_t i = 0;

  MUST(argc >= 2);
  while (strcmp(scenarios[i].name, argv[1]) != 0)
    MUST(++i < sizeof(scenarios) / sizeof(*scenarios));

  MUST(uv_mutex_init(&blocks_mutex) == 0);
  MUST(uv_replace_allocator(
           tracked_malloc, tracked_realloc, tracked_calloc, tracked_free) == 0);
  main_loop = uv_default_loop();
  if (argc > 2)
    run_without_libuv_pool(scenarios[i].run);
  else
    scenarios[i].run();

  printf("foreign blocks freed: %d\n", foreign_blocks);
  printf("loop closed: %s\n", outcome(uv_loop_close(main_loop)));
  return 0;
}
