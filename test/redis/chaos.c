/* Three nodes behind a proxy that delays, throttles and cuts their connections.
 *
 * The oracle: every confirmed job runs, none has an attempt beyond those that
 * its handler failed, and only those whose handler always fails are dead
 * letters.
 *
 * UVS_SEED picks the faults, though the threads' timing decides what they hit.
 */
#include <stdlib.h>
#include <unistd.h>

#include "support/proxy.h"
#include "support/rig.h"

enum { NODES = 3, JOBS = 600, CUTS = 9 };

static uint64_t seed;
static atomic_uint draws;
static atomic_int cuts_allowed;
static atomic_int cuts;
static atomic_int failures[JOBS];

/* SplitMix64, which needs no state but a counter. */
static unsigned draw(unsigned below) {
  uint64_t x = (seed << 32) + (uint64_t) ++draws * 0x9e3779b97f4a7c15;

  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return (unsigned) ((x ^ (x >> 31)) % below);
}

static bool disturb(chunk_t* chunk) {
  unsigned roll = draw(100);

  if (roll < 10)
    usleep(draw(10000));
  else if (roll < 40)
    chunk_throttle(chunk, 4000);
  if (draw(8) > 0 || cuts >= cuts_allowed)
    return true;

  cuts++;
  return false;
}

static bool always_fails(int n) {
  return n % 50 == 0;
}

static int run(const uvs_redis_job_t* job, void* data) {
  const int* max_attempts = data;
  int n = number_of(job);
  bool fails =
      always_fails(n) || (n % 10 == 1 && (int) job->attempt < *max_attempts);

  REQUIRE((int) job->attempt <= failures[n] + 1);
  failures[n] += fails;
  count_run(job, NULL);
  return fails ? UV_EIO : 0;
}

static void check_dead_letters(void) {
  const redisReply* letters = ask("XRANGE jobs:dead - +");
  bool found[JOBS] = {false};

  for (size_t i = 0; i < letters->elements; i++) {
    const redisReply* fields = letters->element[i]->element[1];

    found[strtol(fields->element[1]->str, NULL, 10)] = true;
  }
  for (int n = 0; n < JOBS; n++)
    REQUIRE_EQ(found[n], always_fails(n));
}

TEST_EACH(no_job_is_lost_or_blamed_for_the_network, 2) {
  static const char* const names[NODES] = {"a", "b", "c"};
  static uvs_future_t* ids[JOBS];
  const char* given = getenv("UVS_SEED");
  int max_attempts = _i + 1;
  uvs_redis_t* nodes[NODES];

  seed = given != NULL ? strtoull(given, NULL, 10) : 1;
  rig_start(2);
  uvs_redis_options_t options = consumer(run);
  options.port = proxy_start(disturb);
  options.data = &max_attempts;
  options.max_attempts = max_attempts;
  options.max_in_flight = 16;
  options.retry_delay_ms = 1;
  for (int i = 0; i < NODES; i++) {
    options.name = names[i];
    nodes[i] = open_node(options);
  }

  /* The cuts are spread over the run. */
  for (int n = 0; n < JOBS; n++) {
    ids[n] = add_large(
        nodes[n % NODES], "jobs", n, draw(20) == 0 ? draw(200000) : 0);
    cuts_allowed = CUTS * (n + 1) / JOBS;
    WAIT_UNTIL(total_runs >= n - 100);
  }
  for (int n = 0; n < JOBS; n++) {
    REQUIRE_OK(outcome_of(ids[n]));
    WAIT_UNTIL(runs[n] > 0);
  }
  WAIT_UNTIL(pending_in("jobs") == 0);

  check_dead_letters();
  REQUIRE(cuts > 0 && events(UVS_REDIS_REFUSED) == 0);
  for (int i = 0; i < NODES; i++)
    close_node(nodes[i]);
  rig_finish(NULL);
  proxy_finish();
}
