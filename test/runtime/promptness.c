/* How soon a loop gets its pass and a waiting task is stolen, told by counting.
 * The clock here moves only when a task says that it took time, so a library
 * that waits for a delay of its own waits for ever. */

#include <time.h>

#include "support/fixture.h"
#include "support/interpose.h"

enum { TASK_NS = 10000, TASKS = 20000 };

static _Atomic(uint64_t) now = 1;
static atomic_int closing;

/* A close retries its joins by the clock, so then each reading moves it on. */
INTERPOSE(uv_hrtime);
uint64_t interposed_uv_hrtime(void) {
  return atomic_fetch_add(&now, closing ? TASK_NS : 0);
}

static void finish(void) {
  closing = 1;
  fixture_finish();
}

/* A spin ends by the clock, and so would never end here. */
static void start(int threads) {
  fixture_start((uvs_options_t){.threads = threads, .spin_us = UVS_OFF});
}

static uvs_executor_t* executor;
static uv_check_t each_pass;
static int tasks_run;
static int run_since_pass;
static int longest_run;
static atomic_int finished;

static void on_pass(uv_check_t* handle) {
  (void) handle;
  run_since_pass = 0;
}

static void take_time_and_repost(uvs_task_t* task) {
  if (tasks_run++ == 0) {
    REQUIRE_OK(uv_check_init(executor == fx.host ? fx.loop : uvs_current_loop(),
                             &each_pass));
    REQUIRE_OK(uv_check_start(&each_pass, on_pass));
  }

  now += TASK_NS;
  if (++run_since_pass > longest_run)
    longest_run = run_since_pass;

  if (tasks_run < TASKS) {
    REQUIRE_OK(uvs_post(executor, task, take_time_and_repost));
  } else {
    uv_close((uv_handle_t*) &each_pass, NULL);
    finished = 1;
  }
}

TEST_EACH(a_loop_gets_a_pass_within_half_a_millisecond_of_tasks, 3) {
  uvs_task_t task = {0};

  start(1);
  executor = executor_of_kind(_i);
  REQUIRE_OK(uvs_post(executor, &task, take_time_and_repost));
  RUN_UNTIL(finished);
  finish();

  ck_assert_int_le(longest_run, NS_PER_MS / 2 / TASK_NS);
  /* A pass after every few tasks would be prompt, but slow. */
  ck_assert_int_ge(longest_run, NS_PER_MS / 10 / TASK_NS);
}

/* Waiting for a spinlock sleeps for far less. */
enum { LONG_SLEEP_US = 100 };

static atomic_int long_sleeps;

static void note_sleep(int64_t us) {
  if (us >= LONG_SLEEP_US && uvs_current_thread() >= 0)
    long_sleeps++;
}

INTERPOSE(uv_sleep);
void interposed_uv_sleep(unsigned ms) {
  note_sleep(ms * INT64_C(1000));
  REAL(uv_sleep)(ms);
}

#if HAS_POSIX
INTERPOSE(nanosleep);
INTERPOSE(usleep);

int interposed_nanosleep(const struct timespec* length, struct timespec* left) {
  note_sleep(length->tv_sec * 1000000 + length->tv_nsec / 1000);
  return REAL(nanosleep)(length, left);
}

int interposed_usleep(useconds_t us) {
  note_sleep(us);
  return REAL(usleep)(us);
}
#endif

enum { CHILDREN = 100, ROUNDS = 20 };

static uv_sem_t child_ran;

static void run_child(uvs_task_t* task) {
  (void) task;
  uv_sem_post(&child_ran);
}

static void post_children_and_block(uvs_task_t* task) {
  uvs_task_t children[CHILDREN] = {0};

  (void) task;
  for (int i = 0; i < CHILDREN; i++)
    REQUIRE_OK(uvs_post(fx.pool, &children[i], run_child));
  for (int i = 0; i < CHILDREN; i++)
    uv_sem_wait(&child_ran);
  finished++;
}

TEST(a_steal_waits_for_neither_the_clock_nor_a_sleep) {
  uvs_task_t task = {0};

  REQUIRE_OK(uv_sem_init(&child_ran, 0));
  start(2);
  for (int round = 1; round <= ROUNDS; round++) {
    REQUIRE_OK(uvs_post(fx.pool, &task, post_children_and_block));
    WAIT_UNTIL(finished == round);
  }
  REQUIRE_EQ(long_sleeps, 0);
  finish();
  uv_sem_destroy(&child_ran);
}
