/* A node's life, with each request for memory, a thread or a descriptor failed
 * in turn. Once the shortage is over every job must run, and nothing may be
 * left. */
#include <stdlib.h>
#include <string.h>

#include "faults/sweep/shortage.h"
#include "support/rig.h"

enum { SHORTAGE_MS = 10 };

static int fail_the_second(const uvs_redis_job_t* job, void* data) {
  expect_first_attempt(job, data);
  return number_of(job) == 1 ? UV_EIO : 0;
}

/* A host name, so that the resolver's thread is swept too. */
static uvs_redis_options_t swept_options(void) {
  uvs_redis_options_t options = consumer(fail_the_second);

  options.host = "localhost";
  options.claim_idle_ms = 100;
  options.max_attempts = 1;
  return options;
}

static void expect_outcomes(void) {
  const redisReply* letters;

  WAIT_UNTIL(runs[0] > 0 && runs[1] > 0 && pending_in("jobs") == 0);
  letters = ask("XRANGE jobs:dead - +");
  REQUIRE(letters->elements > 0);
  for (size_t i = 0; i < letters->elements; i++)
    ck_assert_str_eq(letters->element[i]->element[1]->element[1]->str, "1");
}

/* Returns whether a request was failed. One that lasts ends after a moment, at
 * whichever step the node has reached. */
static bool run_once(resource_t resource, int error, int nth, bool lasting) {
  uvs_redis_field_t field = {uv_buf_init("n", 1), uv_buf_init("2", 1)};
  uvs_redis_options_t options = swept_options();
  uvs_future_t* closed;
  uvs_future_t* id = NULL;
  uvs_redis_t* node;
  bool failed = false;
  int err;

  runs[0] = runs[1] = 0;
  ask("DEL jobs jobs:dead");
  fill("jobs", 2);
  shortage_begin(resource, nth, lasting);
  err = uvs_redis_open(&node, fx.sched, &options);
  if (err != 0) {
    REQUIRE_EQ(err, error);
    return shortage_end();
  }

  err = uvs_redis_add(&id, node, "other", &field, 1);
  REQUIRE(err == 0 || err == error);
  if (lasting) {
    uv_sleep(SHORTAGE_MS);
    failed = shortage_end();
  }
  expect_outcomes();
  if (id != NULL)
    REQUIRE_OK(outcome_of(id));

  closed = begin_close(node, UVS_FOREVER);
  REQUIRE_OK(outcome_of(closed));
  return shortage_end() || failed;
}

static void sweep(resource_t resource, int error, bool lasting, int stride) {
  int descriptors;
  int threads;
  int nth = 1;

  shortage_install();
  rig_start(1);
  threads = count_threads();
  descriptors = count_descriptors();
  for (; run_once(resource, error, nth, lasting); nth += stride) {
    WAIT_UNTIL(count_threads() <= threads);
    REQUIRE_EQ(count_descriptors(), descriptors);
  }

  REQUIRE(nth > 1);
  WAIT_UNTIL(count_threads() <= threads);
  rig_finish(NULL);
  REQUIRE_EQ(count_blocks(), 0);
}

TEST(every_allocation_may_fail) {
  sweep(MEMORY, UV_ENOMEM, false, 1);
}

TEST(memory_may_run_out_for_a_while) {
  sweep(MEMORY, UV_ENOMEM, true, 7);
}

TEST_EACH(every_thread_creation_may_fail, 2) {
  sweep(THREADS, UV_EAGAIN, _i == 1, 1);
}

TEST_EACH(every_descriptor_of_the_loop_may_fail, 2) {
  sweep(DESCRIPTORS, UV_EMFILE, _i == 1, 1);
}

/* From too few for the loop, through too few for its sockets, to enough. */
TEST(any_limit_on_descriptors_is_survived) {
  int status = UV_EMFILE;

  rig_start(1);
  int descriptors = count_descriptors();
  for (int spare = 0; status != 0; spare++) {
    uvs_redis_options_t options = consumer(count_run);
    uvs_redis_t* node;

    options.claim_idle_ms = 100;
    limit_descriptors(spare);
    status = uvs_redis_open(&node, fx.sched, &options);
    if (status == 0)
      WAIT_UNTIL(uvs_future_status(uvs_redis_ready(node)) != UVS_PENDING);
    unlimit_descriptors();

    if (status == 0) {
      status = uvs_future_status(uvs_redis_ready(node));
      REQUIRE(status == 0 || status == UV_ENOTCONN);
      REQUIRE_OK(outcome_of(add_number(node, "jobs", spare)));
      WAIT_UNTIL(runs[spare] == 1);
      close_node(node);
    } else {
      REQUIRE_EQ(status, UV_EMFILE);
    }
    REQUIRE_EQ(count_descriptors(), descriptors);
  }
  REQUIRE(events(UVS_REDIS_DISCONNECTED) > 0);
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  rig_finish(NULL);
}

TEST_EACH(a_node_outlasts_a_scheduler_that_cannot_start_a_thread, 2) {
  store_start();
  fixture_start((uvs_options_t){.threads = 1, .flags = UVS_LAZY_START});
  uvs_redis_options_t options = consumer(expect_first_attempt);
  options.max_attempts = 1;
  uvs_redis_t* node = open_node(options);

  shortage_begin(_i == 0 ? THREADS : DESCRIPTORS, 1, true);
  fill("jobs", 10);
  WAIT_UNTIL(events(UVS_REDIS_REFUSED) > 0);
  EXPECT_EVENT("trying again");
  REQUIRE(shortage_end());

  RUN_UNTIL(total_runs == 10 && pending_in("jobs") == 0);
  rig_finish(node);
}

/* Version 1.0 allocated it with malloc(), so programs pass it to free(). */
TEST(a_value_that_is_taken_is_for_free_with_any_allocator) {
  shortage_install();
  rig_start(1);
  uvs_redis_t* node = open_node(producer());
  uvs_future_t* id = add_number(node, "jobs", 0);

  RUN_UNTIL(uvs_future_status(id) == 0);
  free(uvs_future_take(id));
  uvs_future_release(id);
  rig_finish(node);
  REQUIRE_EQ(count_blocks(), 0);
}
