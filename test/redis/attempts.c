/* What uses up a job's attempts: its handler and its node's death, and not the
 * trouble of a connection. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/proxy.h"
#include "support/rig.h"

static atomic_int deliveries;
static atomic_int lost_delivery; /* which of them, from 1 */
static atomic_bool stays_cut;
static atomic_bool is_cut;

static bool lose_a_delivery(chunk_t* chunk) {
  if (!chunk_has(chunk, "payload") || ++deliveries != lost_delivery)
    return !is_cut;

  is_cut = stays_cut;
  return false;
}

static uvs_redis_options_t behind_proxy(uvs_redis_handler_cb handler) {
  uvs_redis_options_t options = consumer(handler);

  options.port = proxy_start(lose_a_delivery);
  return options;
}

static void add_job(void) {
  ask("XADD jobs 5-0 n 0 text payload");
}

static void expect_done(uvs_redis_t* node, int run_count) {
  WAIT_UNTIL(deliveries > 0 && pending_in("jobs") == 0);
  REQUIRE_EQ(length_of("jobs:dead"), 0);
  REQUIRE_EQ(total_runs, run_count);
  rig_finish(node);
  proxy_finish();
}

/* No claim can help: the idle time is past the test's deadline. */
TEST_EACH(a_lost_read_is_taken_up_after_the_reconnection, 2) {
  rig_start(1);
  uvs_redis_options_t options = behind_proxy(expect_first_attempt);
  options.max_attempts = _i + 1;
  options.claim_idle_ms = 20 * DEADLINE_MS;
  lost_delivery = 1;
  uvs_redis_t* node = open_node(options);

  add_job();
  expect_done(node, 1);
}

static int fail_once(const uvs_redis_job_t* job, void* data) {
  count_run(job, data);
  REQUIRE_EQ(job->attempt, total_runs);
  return job->attempt == 1 ? UV_EIO : 0;
}

TEST(a_lost_claim_uses_no_attempt) {
  rig_start(1);
  uvs_redis_options_t options = behind_proxy(fail_once);
  options.max_attempts = 2;
  options.retry_delay_ms = 1;
  lost_delivery = 2;
  uvs_redis_t* node = open_node(options);

  add_job();
  expect_done(node, 2);
}

TEST_EACH(a_node_that_stays_cut_off_does_not_use_the_last_attempt, 2) {
  uvs_redis_handler_cb handler = _i == 0 ? expect_first_attempt : fail_once;

  rig_start(1);
  uvs_redis_options_t options = behind_proxy(handler);
  options.max_attempts = _i + 1;
  options.retry_delay_ms = 1;
  options.claim_idle_ms = 200;
  lost_delivery = _i + 1;
  stays_cut = true;
  uvs_redis_t* cut_off = open_node(options);
  add_job();
  WAIT_UNTIL(is_cut);

  options.port = store.port;
  options.name = "other";
  uvs_redis_t* other = open_node(options);
  WAIT_UNTIL(pending_in("jobs") == 0);
  close_node(cut_off);
  expect_done(other, _i + 1);
}

/* The server runs a read from a connection that the node gave up long ago. */
static void deliver_behind_the_nodes_back(void) {
  char name[512];

  snprintf(name,
           sizeof(name),
           "%s",
           ask("XPENDING jobs g - + 1")->element[0]->element[1]->str);
  REQUIRE_EQ(ask("XREADGROUP GROUP g %s STREAMS jobs >", name)->elements, 1);
}

/* There are more of them than one page of the server's list holds. */
TEST(a_late_read_from_an_old_connection_is_found) {
  rig_start(1);
  fill("jobs", 1500);
  uvs_redis_options_t options = consumer(wait_in_first_attempt);
  options.max_in_flight = 1;
  options.claim_idle_ms = 200;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 1);

  deliver_behind_the_nodes_back();
  WAIT_UNTIL(ask("XPENDING jobs g - + 2000 uvsched:retry")->elements == 1499);
  latch_open(&gate);
  WAIT_UNTIL(total_runs == 1500 && pending_in("jobs") == 0);
  rig_finish(node);
}

TEST(a_close_gives_back_what_never_arrived) {
  rig_start(1);
  fill("jobs", 2);
  uvs_redis_options_t options = consumer(wait_in_first_attempt);
  options.max_in_flight = 1;
  options.claim_idle_ms = 20 * DEADLINE_MS;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(total_runs == 1);

  deliver_behind_the_nodes_back();
  uvs_future_t* closed = begin_close(node, UVS_FOREVER);
  latch_open(&gate);
  REQUIRE_OK(outcome_of(closed));
  node = open_node(options);
  WAIT_UNTIL(total_runs == 2 && pending_in("jobs") == 0);
  rig_finish(node);
}

static atomic_bool holds_lists;
static atomic_bool list_is_held;
static latch_t list_may_pass;

/* A row of XPENDING's reply names the consumer, which has this process's id. */
static bool hold_a_list(chunk_t* chunk) {
  char name[32];

  snprintf(name, sizeof(name), ":%d:", (int) getpid());
  if (holds_lists && !chunk->to_server && chunk_has(chunk, name)) {
    list_is_held = true;
    latch_wait(&list_may_pass);
  }
  return true;
}

static int fail_once_at_gate(const uvs_redis_job_t* job, void* data) {
  latch_wait(&gate);
  return fail_once(job, data);
}

/* The job fails after the server has listed it as the node's, and before the
 * node reads that list. */
TEST(a_renewal_does_not_undo_an_outcome_that_it_crosses) {
  rig_start(1);
  add_job();
  uvs_redis_options_t options = consumer(fail_once_at_gate);
  options.port = proxy_start(hold_a_list);
  options.claim_idle_ms = 400;
  options.max_in_flight = 1; /* so that no scan lists it */
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(metric("jobs.in_flight") == 1);

  holds_lists = true;
  WAIT_UNTIL(list_is_held);
  latch_open(&gate);
  WAIT_UNTIL(ask("XPENDING jobs g - + 1 uvsched:retry")->elements == 1);
  latch_open(&list_may_pass);
  WAIT_UNTIL(total_runs == 2 && pending_in("jobs") == 0);
  rig_finish(node);
  proxy_finish();
}

static int pause_the_server(const uvs_redis_job_t* job, void* data) {
  if (total_runs == 0)
    store_signal(SIGSTOP);
  return expect_first_attempt(job, data);
}

TEST(a_paused_server_costs_no_attempt) {
  rig_start(1);
  fill("jobs", 2);
  uvs_redis_options_t options = consumer(pause_the_server);
  options.timeout_ms = 300;
  options.claim_idle_ms = 200;
  options.max_attempts = 1;
  options.max_in_flight = 1;
  uvs_redis_t* node;
  REQUIRE_OK(uvs_redis_open(&node, fx.sched, &options));

  WAIT_UNTIL(total_runs > 0 && metric("connected") == 0);
  store_signal(SIGCONT);
  WAIT_UNTIL(runs[1] > 0 && pending_in("jobs") == 0);
  REQUIRE_EQ(length_of("jobs:dead"), 0);
  rig_finish(node);
}

/* Its owner could not renew either, and must get the time to come back. A busy
 * machine can only make the wait longer. */
TEST(an_outage_does_not_count_as_another_nodes_silence) {
  enum { IDLE_MS = 800, OUTAGE_MS = 800, RENEWAL_MS = IDLE_MS / 4 };

  rig_start(1);
  uvs_redis_options_t options = behind_proxy(count_run);
  options.claim_idle_ms = IDLE_MS;
  uvs_redis_t* node = open_node(options);
  is_cut = true;
  WAIT_UNTIL(events(UVS_REDIS_DISCONNECTED) > 0);
  run_host_for(OUTAGE_MS);

  uint64_t turned_idle = uv_hrtime();
  add_job();
  ask("XREADGROUP GROUP g owner STREAMS jobs >");
  ask("XCLAIM jobs g owner 0 5-0 JUSTID IDLE %d", IDLE_MS);
  is_cut = false;
  WAIT_UNTIL(total_runs == 1);
  REQUIRE(ms_since(turned_idle) >= OUTAGE_MS - RENEWAL_MS - 10);
  expect_done(node, 1);
}

/* For all it knows, the outage began before the entry's last renewal. */
TEST(a_node_that_starts_in_an_outage_lets_the_others_come_back) {
  enum { IDLE_MS = 400 };

  rig_start(1);
  add_job();
  ask("XGROUP CREATE jobs g 0");
  ask("XREADGROUP GROUP g owner STREAMS jobs >");
  ask("XCLAIM jobs g owner 0 5-0 JUSTID IDLE %d", 100 * IDLE_MS);
  uvs_redis_options_t options = behind_proxy(count_run);
  options.claim_idle_ms = IDLE_MS;
  is_cut = true;
  uvs_redis_t* node = open_failing(options, UV_ENOTCONN, "");

  uint64_t came_back = uv_hrtime();
  is_cut = false;
  WAIT_UNTIL(total_runs == 1);
  REQUIRE(ms_since(came_back) >= IDLE_MS - 10);
  expect_done(node, 1);
}

static int crash(const uvs_redis_job_t* job, void* data) {
  (void) data;
  _exit((int) job->attempt);
}

/* Returns the attempt in which it crashed, or 0 if it made the dead letter. */
static int run_a_node_to_its_end(uvs_redis_handler_cb handler,
                                 int max_attempts) {
  pid_t child = fork();
  int status;

  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fixture_start((uvs_options_t){.threads = 1});
    uvs_redis_options_t options = consumer(handler);
    options.executor = uvs_worker(fx.sched, 0); /* which keeps their order */
    options.max_attempts = max_attempts;
    options.claim_idle_ms = 100;
    uvs_redis_t* node = open_node(options);
    WAIT_UNTIL(events(UVS_REDIS_DEAD_LETTER) > 0);
    close_node(node);
    _exit(0);
  }

  REQUIRE_EQ(waitpid(child, &status, 0), child);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status);
}

/* A crash may take the confirmation with it, and then the attempt is repeated.
 */
TEST_EACH(a_job_that_crashes_every_node_is_a_dead_letter, 2) {
  const int max_attempts = _i == 0 ? 1 : 3;
  int crashes = 0;
  int latest = 0;
  int attempt;

  store_start();
  add_job();
  while ((attempt = run_a_node_to_its_end(crash, max_attempts)) != 0) {
    REQUIRE(attempt == latest || attempt == latest + 1);
    REQUIRE(++crashes < 20);
    latest = attempt;
  }

  REQUIRE_EQ(latest, max_attempts);
  REQUIRE_EQ(pending_in("jobs"), 0);
  const redisReply* fields =
      ask("XRANGE jobs:dead - +")->element[0]->element[1];
  ck_assert_str_eq(fields->element[fields->elements - 1]->str, "abandoned");
  store_finish();
}

static int crash_with_a_job_queued(const uvs_redis_job_t* job, void* data) {
  WAIT_UNTIL(metric("jobs.in_flight") > 1);
  return crash(job, data);
}

/* Jobs 0 to 2 were on a node that job 0 crashed, and have one attempt left. */
TEST(a_job_that_crashes_its_node_takes_no_other_to_the_dead_letters) {
  store_start();
  fill("jobs", 4);
  ask("XGROUP CREATE jobs g 0");
  ask("XREADGROUP GROUP g gone COUNT 3 STREAMS jobs >");
  WAIT_UNTIL(ask("XPENDING jobs g IDLE 100 - + 3")->elements == 3);
  REQUIRE_EQ(run_a_node_to_its_end(crash_with_a_job_queued, 2), 2);

  fixture_start((uvs_options_t){.threads = 1});
  uvs_redis_options_t options = consumer(count_run);
  options.max_attempts = 2;
  options.claim_idle_ms = 100;
  uvs_redis_t* node = open_node(options);
  WAIT_UNTIL(pending_in("jobs") == 0);
  REQUIRE(runs[1] > 0 && runs[2] > 0);
  WAIT_UNTIL(runs[3] > 0);
  rig_finish(node);
}
