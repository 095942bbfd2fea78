#include "support/deaths.h"

static int chosen_way;

void choose_death(int way) {
  chosen_way = way;
}

void die(void) {
  if (chosen_way == BY_EXIT)
    thread_exit();

#if HAS_CANCEL
  pthread_cancel(pthread_self());
  pthread_testcancel();
#endif
  test_fail(__FILE__, __LINE__, "the thread cannot be cancelled here");
}

int deadly_work(uvs_task_t* task) {
  probe_work(task);
  die();
}

void deadly_post(uvs_task_t* task) {
  deadly_work(task);
}

void deadly_done(uvs_task_t* task, int status) {
  probe_done(task, status);
  die();
}

static int status_of(uvs_executor_t* executor, uvs_work_cb work) {
  probe_t probe = {.task.label = "victim"};

  REQUIRE_OK(uvs_submit(executor, &probe.task, work, probe_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.works, 1);
  return probe.status;
}

void kill_thread_of(uvs_executor_t* executor) {
  REQUIRE_EQ(status_of(executor, deadly_work), UV_ESRCH);
}

void require_serving(uvs_executor_t* executor) {
  REQUIRE_OK(status_of(executor, probe_work));
}

static int adds_up(uvs_stats_t stats) {
  return stats.enqueued ==
         stats.executed + stats.cancelled + stats.expired + stats.discarded;
}

void require_drained(void) {
  RUN_UNTIL(adds_up(fixture_stats()));
  REQUIRE_EQ(fixture_stats().queue_depth, 0);
  REQUIRE_EQ(fixture_stats().timers, 0);
}
