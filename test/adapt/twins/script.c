#include "script.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LENT = 256, MOST_BLOCKS = 1024 };

uv_loop_t* main_loop;

void script_fail(const char* file, int line, const char* what) {
  printf("%s:%d: failed: %s\n", file, line, what);
  fflush(stdout);
  _exit(EXIT_FAILURE);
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

    explicit_bzero(copy->base, copy->len);
    free(copy->base);
  }
}

void drain(void) {
  expire_lent();
  MUST(uv_run(main_loop, UV_RUN_DEFAULT) == 0);
}

static pthread_mutex_t blocks_mutex = PTHREAD_MUTEX_INITIALIZER;
static void* blocks[MOST_BLOCKS];
static long block_count;
/* Some versions of libuv pass it what realpath() and scandir() allocate. */
static int foreign_blocks;
static _Thread_local int allocation_fails;

static void* remember(void* block) {
  pthread_mutex_lock(&blocks_mutex);
  MUST(block != NULL && block_count < MOST_BLOCKS);
  blocks[block_count++] = block;
  pthread_mutex_unlock(&blocks_mutex);
  return block;
}

static void forget(const void* block) {
  long i = 0;

  if (block == NULL)
    return;
  pthread_mutex_lock(&blocks_mutex);
  while (i < block_count && blocks[i] != block)
    i++;
  if (i < block_count)
    blocks[i] = blocks[--block_count];
  else
    foreign_blocks++;
  pthread_mutex_unlock(&blocks_mutex);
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

  pthread_mutex_lock(&blocks_mutex);
  count = block_count;
  pthread_mutex_unlock(&blocks_mutex);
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

/* Runs the scenario while libuv's own pool is stuck, so that it never ends if
 * one of its requests goes there. */
static void run_without_libuv_pool(void (*scenario)(void)) {
  void* libuv = dlopen("libuv.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*queue_work)(uv_loop_t*, uv_work_t*, uv_work_cb, uv_after_work_cb);
  uv_loop_t other;
  uv_work_t req;

  MUST(libuv != NULL);
  queue_work =
      __extension__(__typeof__(queue_work)) dlsym(libuv, "uv_queue_work");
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

  MUST(uv_replace_allocator(
           tracked_malloc, tracked_realloc, tracked_calloc, tracked_free) == 0);
  umask(022);
  main_loop = uv_default_loop();
  if (argc > 2)
    run_without_libuv_pool(scenarios[i].run);
  else
    scenarios[i].run();

  printf("foreign blocks freed: %d\n", foreign_blocks);
  printf("loop closed: %s\n", outcome(uv_loop_close(main_loop)));
  return 0;
}
