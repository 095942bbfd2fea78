/* The system refuses to create threads. */

#include "support/interpose.h"
#include "support/kinds.h"

static atomic_int allowed;
static atomic_int refused;

INTERPOSE(uv_thread_create_ex);
int interposed_uv_thread_create_ex(uv_thread_t* thread,
                                   const uv_thread_options_t* options,
                                   uv_thread_cb entry,
                                   void* arg) {
  if (allowed-- > 0)
    return REAL(uv_thread_create_ex)(thread, options, entry, arg);

  refused++;
  return UV_EAGAIN;
}

static probe_t probes[100];

static void require_all_run(void) {
  for (int i = 0; i < COUNT_OF(probes); i++) {
    RUN_UNTIL(probes[i].dones == 1);
    REQUIRE_OK(probes[i].status);
    REQUIRE_EQ(probes[i].works, 1);
  }
}

TEST_EACH(a_failed_create_leaves_nothing_behind, 3) {
  uvs_options_t options = {.threads = 3, .flags = UVS_BLOCKING};
  uvs_sched_t* sched;
  int descriptors;
  int handles;

  fixture_start_loop();
  options.host = fx.loop;
  descriptors = count_descriptors();
  handles = count_handles(fx.loop);
  allowed = _i;
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EAGAIN);
  REQUIRE_EQ(count_descriptors(), descriptors);
  REQUIRE_EQ(count_handles(fx.loop), handles);
  fixture_finish();
}

TEST_EACH(one_thread_runs_every_task, (2 * SHARED_KINDS)) {
  const int lazy = _i % 2;
  uvs_executor_t* executor;
  latch_t gate = {0};
  probe_t holder = {.gate = &gate};

  allowed = 1;
  fixture_start((uvs_options_t){.threads = lazy ? 4 : 1,
                                .max_threads = 8,
                                .flags = lazy ? UVS_LAZY_START : 0});
  executor = kind_open(_i / 2);
  REQUIRE_OK(probe_post(fx.pool, &holder));
  WAIT_UNTIL(holder.works == 1);
  for (int i = 0; i < COUNT_OF(probes); i += 2) {
    REQUIRE_OK(probe_submit(executor, &probes[i]));
    REQUIRE_OK(probe_schedule(executor, &probes[i + 1], 1));
  }
  RUN_UNTIL(refused > 0);
  latch_open(&gate);
  require_all_run();
  REQUIRE_EQ(fixture_stats().threads, 1);
  kind_finish();
}

TEST(growth_resumes_when_threads_can_be_had_again) {
  probe_t first = {0};
  probe_t second = {0};

  allowed = 1;
  fixture_start((uvs_options_t){.threads = 1, .max_threads = 2});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &first));
  RUN_UNTIL(refused > 0);
  allowed = 1;
  REQUIRE_OK(probe_submit(fx.pool, &second));
  RUN_UNTIL(first.dones + second.dones == 2);
  REQUIRE_EQ(first.works + second.works, 2);
  fixture_finish();
}

TEST(a_full_queue_that_cannot_grow_refuses) {
  allowed = 1;
  fixture_start((uvs_options_t){.threads = 1,
                                .max_threads = 4,
                                .queue_capacity = 1,
                                .flags = UVS_GROW_WHEN_FULL});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &probes[0]));
  REQUIRE_EQ(probe_submit(fx.pool, &probes[1]), UV_EAGAIN);
  REQUIRE(refused > 0);
  fixture_finish();
  REQUIRE_EQ(probes[0].works, 1);
}

TEST(prestart_reports_the_failure_and_can_be_retried) {
  allowed = 1;
  fixture_start((uvs_options_t){.threads = 3, .flags = UVS_LAZY_START});
  REQUIRE_EQ(uvs_sched_prestart(fx.sched), UV_EAGAIN);
  REQUIRE_EQ(fixture_stats().threads, 1);
  allowed = 2;
  REQUIRE_OK(uvs_sched_prestart(fx.sched));
  REQUIRE_EQ(fixture_stats().threads, 3);
  fixture_finish();
}

/* Refusing it and failing it are both fair, but close must end. */
TEST_EACH(with_no_thread_at_all_a_task_is_not_stranded, PRIVATE_KINDS) {
  int err;

  fixture_start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  err = probe_submit(kind_open(_i), &probes[0]);
  REQUIRE(err == 0 || err == UV_ESRCH);
  fixture_close(10);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(probes[0].works, 0);
  REQUIRE_EQ(probes[0].dones, err == 0);
  kind_finish();
}

TEST_EACH(a_shortage_at_the_first_task_passes, PRIVATE_KINDS) {
  uvs_executor_t* executor;
  int err;

  fixture_start((uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  executor = kind_open(_i);
  err = probe_post(executor, &probes[0]);
  REQUIRE(err == 0 || err == UV_ESRCH);
  RUN_UNTIL(refused > 0);
  allowed = 2;
  RUN_UNTIL(probes[0].works == (err == 0));
  REQUIRE_OK(probe_submit(executor, &probes[1]));
  RUN_UNTIL(probes[1].dones == 1);
  REQUIRE_OK(probes[1].status);
  kind_finish();
}
