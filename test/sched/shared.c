/* The process-wide scheduler. */
#include "support/fixture.h"

static uvs_sched_t* acquire(void) {
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_shared_acquire(&sched));
  return sched;
}

static void require_working(uvs_sched_t* sched) {
  probe_t probe = {0};

  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_OK(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  REQUIRE(probe.dones == 1 && probe.status == 0 && probe.work.index >= 0);
}

static void release_last(void) {
  uvs_shared_release();
  REQUIRE_OK(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}

TEST(all_get_the_same_one_until_the_last_release) {
  uvs_sched_t* sched = acquire();

  REQUIRE(acquire() == sched);
  uvs_shared_release();
  require_working(sched);
  release_last();
}

TEST(nobody_can_stop_it) {
  uvs_sched_t* sched = acquire();

  REQUIRE_EQ(uvs_sched_shutdown(sched), UV_EPERM);
  REQUIRE_EQ(uvs_sched_abort(sched), UV_EPERM);
  REQUIRE_EQ(uvs_sched_close(sched, 0, NULL, NULL), UV_EPERM);
  REQUIRE_EQ(uvs_sched_destroy(sched, 0), UV_EPERM);
  require_working(sched);
  release_last();
}

TEST(the_last_release_finishes_the_work_and_a_new_one_can_start_meanwhile) {
  latch_t gate = {0};
  probe_t probes[10] = {0};
  uvs_sched_t* sched = acquire();

  for (int i = 0; i < COUNT_OF(probes); i++) {
    probes[i].gate = &gate;
    REQUIRE_OK(probe_submit(uvs_pool(sched), &probes[i]));
  }
  uvs_shared_release();
  sched = acquire();
  latch_open(&gate);
  require_working(sched);
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE(probes[i].dones == 1 && probes[i].status == 0);
  release_last();
}

static void acquire_and_release(void* arg) {
  uvs_sched_t* sched;

  (void) arg;
  REQUIRE_EQ(uvs_shared_acquire(&sched), UV_EINVAL);
  uvs_shared_release();
}

TEST(another_thread_can_neither_acquire_nor_release_it) {
  uvs_sched_t* sched = acquire();

  run_on_plain_thread(acquire_and_release, NULL);
  require_working(sched);
  release_last();
}

TEST(a_release_too_many_is_harmless) {
  uvs_shared_release();
  require_working(acquire());
  release_last();
}

TEST(a_program_may_exit_without_releasing) {
  require_working(acquire());
}
