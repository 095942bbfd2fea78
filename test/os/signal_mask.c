/* Which signals reach the private threads, however they came to be started. */
#include "support/test.h"

#if HAS_SIGNALS
#include <signal.h>

#include "support/deaths.h"

enum { AT_CREATE, LAZILY, ADDED, IN_PLACE_OF_A_DEAD_ONE, ORIGINS };

static const int profiling[] = {SIGPROF, SIGVTALRM};
static const int others[] =
    {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGALRM, SIGCHLD, SIGUSR1, SIGUSR2};

static sigset_t mask;
static _Atomic(pthread_t) reader;
static atomic_int has_read;
static latch_t gate;

static void block_only(int number) {
  sigset_t one;

  sigemptyset(&one);
  sigaddset(&one, number);
  REQUIRE_OK(pthread_sigmask(SIG_SETMASK, &one, NULL));
}

static void read_mask(uvs_task_t* task) {
  (void) task;
  REQUIRE_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
  reader = pthread_self();
  has_read = 1;
  latch_wait(&gate);
}

/* The creator blocks SIGUSR1, and whoever starts a thread later SIGUSR2. */
static void start_reader(int origin, uint32_t flags) {
  static uvs_task_t task;

  block_only(SIGUSR1);
  fixture_start((uvs_options_t){
      .threads = 1,
      .max_threads = origin == ADDED ? 2 : 1,
      .flags = flags | (origin == LAZILY ? UVS_LAZY_START : 0)});
  block_only(SIGUSR2);
  if (origin == ADDED)
    block_threads(1);
  if (origin == IN_PLACE_OF_A_DEAD_ONE)
    kill_thread_of(fx.pool);
  REQUIRE_OK(uvs_post(fx.pool, &task, read_mask));
  RUN_UNTIL(has_read);
}

static void finish(void) {
  latch_open(&gate);
  fixture_finish();
}

TEST_EACH(by_default_only_a_profilers_signals_are_let_in, ORIGINS) {
  start_reader(_i, 0);
  for (int i = 0; i < COUNT_OF(profiling); i++)
    REQUIRE_EQ(sigismember(&mask, profiling[i]), 0);
  for (int i = 0; i < COUNT_OF(others); i++)
    REQUIRE_EQ(sigismember(&mask, others[i]), 1);
  finish();
}

TEST_EACH(the_flag_keeps_the_mask_of_the_creating_thread, ORIGINS) {
  start_reader(_i, UVS_INHERIT_SIGNALS);
  for (int i = 0; i < COUNT_OF(profiling); i++)
    REQUIRE_EQ(sigismember(&mask, profiling[i]), 0);
  for (int i = 0; i < COUNT_OF(others); i++)
    REQUIRE_EQ(sigismember(&mask, others[i]), others[i] == SIGUSR1);
  finish();
}

static atomic_int samples;

static void count_sample(int number) {
  (void) number;
  samples++;
}

static void sample_reader(int number) {
  const int before = samples;

  REQUIRE_OK(pthread_kill(reader, number));
  WAIT_UNTIL(samples > before);
}

static void handle(int number) {
  const struct sigaction action = {.sa_handler = count_sample};

  REQUIRE_OK(sigaction(number, &action, NULL));
}

TEST_EACH(a_profiler_samples_a_running_task, COUNT_OF(profiling)) {
  handle(profiling[_i]);
  start_reader(AT_CREATE, 0);
  sample_reader(profiling[_i]);
  finish();
}

/* The handler interrupts the thread's sleep, with or without a loop. */
TEST_EACH(a_sampled_thread_goes_on_serving, 2) {
  handle(SIGPROF);
  start_reader(_i ? ADDED : AT_CREATE, 0);
  latch_open(&gate);
  for (int i = 0; i < 5; i++) {
    const int before = samples;
    probe_t probe = {0};

    RUN_UNTIL(fixture_stats().active_threads == _i);
    REQUIRE_OK(pthread_kill(reader, SIGPROF));
    REQUIRE_OK(probe_schedule(fx.pool, &probe, 2));
    RUN_UNTIL(probe.dones == 1 && samples > before);
    REQUIRE(pthread_equal(probe.work.thread, reader));
  }
  finish();
}

/* As a private thread has it, after a write to a closed peer. */
TEST(starting_a_thread_lets_in_no_signal_that_the_caller_blocks) {
  probe_t probe = {0};

  handle(SIGPIPE);
  block_only(SIGUSR1);
  fixture_start((uvs_options_t){.threads = 1,
                                .flags = UVS_LAZY_START | UVS_INHERIT_SIGNALS});
  block_only(SIGPIPE);
  REQUIRE_OK(raise(SIGPIPE));
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(samples, 0);

  block_only(SIGUSR1);
  REQUIRE_EQ(samples, 1);
  fixture_finish();
}
#else
SKIP(by_default_only_a_profilers_signals_are_let_in, HAS_SIGNALS)
SKIP(the_flag_keeps_the_mask_of_the_creating_thread, HAS_SIGNALS)
SKIP(a_profiler_samples_a_running_task, HAS_SIGNALS)
SKIP(a_sampled_thread_goes_on_serving, HAS_SIGNALS)
SKIP(starting_a_thread_lets_in_no_signal_that_the_caller_blocks, HAS_SIGNALS)
#endif
