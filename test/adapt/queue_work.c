/* uvs_queue_work() and uvs_cancel_work(). Where _i picks the executor, the same
 * test also runs on libuv's own pool, to show that the two agree. */

#include <stdlib.h>

#include "support/fixture.h"
#include "support/race.h"

typedef struct {
  uv_work_t req;
  probe_t probe;
} job_t;

static void work(uv_work_t* req) {
  probe_work(&((job_t*) req)->probe.task);
}

static void after_work(uv_work_t* req, int status) {
  probe_done(&((job_t*) req)->probe.task, status);
}

static int queue(uvs_executor_t* executor, uv_loop_t* loop, job_t* job) {
  return uvs_queue_work(executor, loop, &job->req, work, after_work);
}

/* Either way, an executor of one thread. */
static uvs_executor_t* start(int on_scheduler) {
  shrink_libuv_pool();
  fixture_start((uvs_options_t){.threads = 1});
  return on_scheduler ? fx.pool : NULL;
}

TEST_EACH(it_keeps_the_loop_alive_and_fills_in_the_request, 2) {
  uvs_executor_t* executor = start(_i);
  job_t job = {.req.data = &job};

  REQUIRE_OK(queue(executor, fx.loop, &job));
  REQUIRE(job.req.type == UV_WORK && job.req.loop == fx.loop);
  REQUIRE(job.req.work_cb == work && job.req.after_work_cb == after_work);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE(job.probe.works == 1 && job.probe.dones == 1 &&
          job.probe.status == 0);
  REQUIRE(!on_this_thread(&job.probe.work) && on_this_thread(&job.probe.done));
  REQUIRE_EQ(job.probe.work.index, _i ? 0 : -1);
  REQUIRE(job.req.data == &job);
  fixture_finish();
}

TEST_EACH(after_work_is_optional_and_the_rest_is_not, 2) {
  uvs_executor_t* executor = start(_i);
  job_t job = {0};

  REQUIRE_EQ(uvs_queue_work(executor, fx.loop, &job.req, NULL, after_work),
             UV_EINVAL);
  REQUIRE_EQ(uvs_queue_work(executor, fx.loop, NULL, work, after_work),
             UV_EINVAL);
  REQUIRE_EQ(queue(executor, NULL, &job), UV_EINVAL);
  REQUIRE_EQ(uvs_cancel_work(executor, NULL), UV_EINVAL);
  REQUIRE_OK(uvs_queue_work(executor, fx.loop, &job.req, work, NULL));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE(job.probe.works == 1 && job.probe.dones == 0);
  fixture_finish();
}

TEST_EACH(only_a_waiting_request_can_be_cancelled, 2) {
  uvs_executor_t* executor = start(_i);
  latch_t gate = {0};
  job_t running = {.probe.gate = &gate};
  job_t waiting = {0};

  REQUIRE_OK(queue(executor, fx.loop, &running));
  REQUIRE_OK(queue(executor, fx.loop, &waiting));
  WAIT_UNTIL(running.probe.works == 1);
  REQUIRE_EQ(uvs_cancel_work(executor, &running.req), UV_EBUSY);
  REQUIRE_OK(uvs_cancel_work(executor, &waiting.req));
  REQUIRE_EQ(waiting.probe.dones, 0);
  RUN_UNTIL(waiting.probe.dones == 1);
  REQUIRE_EQ(waiting.probe.status, UV_ECANCELED);

  latch_open(&gate);
  RUN_UNTIL(running.probe.dones == 1);
  REQUIRE_OK(running.probe.status);
  REQUIRE_EQ(uvs_cancel_work(executor, &running.req), UV_EBUSY);
  fixture_finish();
  REQUIRE_EQ(waiting.probe.works, 0);
}

enum { START, CANCEL };

static race_t race;
static job_t contested;
static latch_t both_ready;

static int delay_the_start(uvs_task_t* task) {
  (void) task;
  latch_wait(&both_ready);
  race_delay(&race, START);
  return 0;
}

/* It goes on, so that a cancel also meets the loop as that frees the task. */
static int cancel_until_answered(uvs_task_t* task) {
  int err;

  (void) task;
  latch_open(&both_ready);
  race_delay(&race, CANCEL);
  err = uvs_cancel_req((uv_req_t*) &contested.req);
  /* Where threads take turns, as in valgrind, the loop gets one between calls.
   */
  while (contested.probe.dones == 0) {
    uvs_cancel_req((uv_req_t*) &contested.req);
    thread_yield();
  }
  return err;
}

TEST(a_cancel_from_another_thread_agrees_with_the_answer) {
  fixture_start((uvs_options_t){.threads = 2});
  RACE_UNTIL(round, 20, race_both_won(&race)) {
    probe_t delay = {0};
    probe_t cancel = {0};

    contested = (job_t){0};
    both_ready = (latch_t){0};
    REQUIRE_OK(uvs_submit(
        uvs_worker(fx.sched, 0), &delay.task, delay_the_start, probe_done));
    REQUIRE_OK(queue(uvs_worker(fx.sched, 0), fx.loop, &contested));
    REQUIRE_OK(uvs_submit(uvs_worker(fx.sched, 1),
                          &cancel.task,
                          cancel_until_answered,
                          probe_done));
    REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));

    REQUIRE_EQ(contested.probe.dones, 1);
    REQUIRE_EQ(cancel.status, contested.probe.works ? UV_EBUSY : 0);
    REQUIRE_EQ(contested.probe.status, cancel.status == 0 ? UV_ECANCELED : 0);
    race_won(&race, cancel.status == 0 ? CANCEL : START);
  }
  fixture_finish();
}

TEST_EACH(a_cancel_finds_its_request_among_many, 2) {
  static job_t jobs[1000];
  uvs_executor_t* executor = start(_i);
  latch_t gate = {0};
  job_t running = {.probe.gate = &gate};

  REQUIRE_OK(queue(executor, fx.loop, &running));
  for (int i = 0; i < COUNT_OF(jobs); i++)
    REQUIRE_OK(queue(executor, fx.loop, &jobs[i]));
  for (int i = 1; i < COUNT_OF(jobs); i += 2)
    REQUIRE_OK(uvs_cancel_work(executor, &jobs[i].req));
  latch_open(&gate);
  fixture_finish();
  for (int i = 0; i < COUNT_OF(jobs); i++) {
    REQUIRE(jobs[i].probe.dones == 1 && jobs[i].probe.works == (i + 1) % 2);
    REQUIRE_EQ(jobs[i].probe.status, i % 2 ? UV_ECANCELED : 0);
  }
}

static void queue_again_or_free(uv_work_t* req, int status) {
  job_t* job = (job_t*) req;

  REQUIRE_OK(status);
  if (job->probe.works < 100) {
    REQUIRE_OK(
        uvs_queue_work(req->data, req->loop, req, work, queue_again_or_free));
    return;
  }
  latch_open(job->probe.task.data);
  free(job);
}

TEST_EACH(after_work_may_queue_the_request_again_or_free_it, 2) {
  uvs_executor_t* executor = start(_i);
  job_t* job = calloc(1, sizeof(*job));
  latch_t freed = {0};

  REQUIRE(job != NULL);
  job->req.data = executor;
  job->probe.task.data = &freed;
  REQUIRE_OK(
      uvs_queue_work(executor, fx.loop, &job->req, work, queue_again_or_free));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE(freed.open);
  fixture_finish();
}

static void use_two_loops(void* arg) {
  uv_loop_t* loops = arg;
  job_t jobs[2][10] = {0};

  for (int l = 0; l < 2; l++)
    for (int i = 0; i < 10; i++)
      REQUIRE_OK(queue(loops[l].data, &loops[l], &jobs[l][i]));
  for (int l = 0; l < 2; l++) {
    REQUIRE_EQ(jobs[l][0].probe.dones, 0);
    REQUIRE_OK(uv_run(&loops[l], UV_RUN_DEFAULT));
    for (int i = 0; i < 10; i++)
      REQUIRE(jobs[l][i].probe.dones == 1 &&
              on_this_thread(&jobs[l][i].probe.done));
  }
}

/* One thread opens and closes all the loops. ThreadSanitizer cannot see libuv
 * close a descriptor, and would take its reuse by another thread for a race. */
TEST_EACH(any_loop_will_do_and_has_nothing_to_close, 2) {
  uvs_executor_t* executor = start(_i);

  for (int round = 0; round < 50; round++) {
    uv_loop_t loops[4] = {0};
    uv_thread_t other;

    for (int l = 0; l < 4; l++) {
      REQUIRE_OK(uv_loop_init(&loops[l]));
      loops[l].data = executor;
    }
    other = thread_start(use_two_loops, &loops[2]);
    use_two_loops(&loops[0]);
    thread_join(other);
    for (int l = 0; l < 4; l++)
      REQUIRE_OK(uv_loop_close(&loops[l]));
  }
  fixture_finish();
}

static void queue_from_task(uvs_task_t* task) {
  REQUIRE_OK(queue(fx.pool, uvs_current_loop(), task->data));
}

TEST(a_private_loop_will_do_too) {
  job_t job = {0};
  uvs_task_t task = {.data = &job};

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_post(uvs_worker(fx.sched, 1), &task, queue_from_task));
  fixture_finish();
  REQUIRE(job.probe.dones == 1 && job.probe.done.index == 1);
  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
}

static atomic_int stops;

static void queue_on_stop(uv_loop_t* loop, int index, void* other) {
  static job_t job;

  (void) index;
  REQUIRE_EQ(queue(uvs_pool(other), loop, &job), UV_ESHUTDOWN);
  stops++;
}

/* The thread retires, or ends with its scheduler. */
TEST_EACH(a_private_loop_that_is_about_to_be_freed_is_refused, 2) {
  uvs_options_t options = {.threads = 1, .flags = UVS_OWN_HOST};
  uvs_sched_t* other;

  REQUIRE_OK(uvs_sched_create(&other, &options));
  fixture_start((uvs_options_t){.threads = 1,
                                .flags = _i ? 0 : UVS_CORE_TIMEOUT,
                                .keep_alive_ms = 1,
                                .on_thread_stop = queue_on_stop,
                                .data = other});
  RUN_UNTIL(_i || stops == 1);
  fixture_finish();
  REQUIRE_EQ(stops, 1);
  REQUIRE_OK(uvs_sched_destroy(other, UVS_FOREVER));
}

static void be_refused(void* expected) {
  job_t job = {0};
  uv_loop_t loop;

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_EQ(queue(fx.pool, &loop, &job), *(int*) expected);
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
  REQUIRE_EQ(job.probe.works + job.probe.dones, 0);
}

TEST(it_never_waits_for_room_and_abort_cancels_it) {
  job_t job = {0};

  fixture_start((uvs_options_t){.threads = 1, .queue_capacity = 1});
  block_threads(1);
  REQUIRE_OK(queue(fx.pool, fx.loop, &job));
  run_on_plain_thread(be_refused, &(int){UV_EAGAIN});
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  run_on_plain_thread(be_refused, &(int){UV_ESHUTDOWN});
  fixture_finish();
  REQUIRE(job.probe.works == 0 && job.probe.status == UV_ECANCELED);
}

typedef struct {
  uvs_task_t task;
  uv_loop_t loop;
  job_t jobs[2];
  latch_t queued;
  atomic_int replied; /* relaxed, so that it hides no race */
} handover_t;

static void note_replied(uvs_task_t* task) {
  atomic_store_explicit(
      &((handover_t*) task)->replied, 1, memory_order_relaxed);
}

static void queue_and_hand_over(uvs_task_t* task) {
  handover_t* handover = (handover_t*) task;

  for (int i = 0; i < COUNT_OF(handover->jobs); i++)
    REQUIRE_OK(queue(uvs_current(), &handover->loop, &handover->jobs[i]));
  REQUIRE_OK(uvs_post(uvs_current(), task, note_replied));
  latch_open(&handover->queued);
}

/* The second reply finds the loop signalled already. So the new thread may take
 * it, and free the loop's executor, before the sender has seen that. It takes
 * ThreadSanitizer to show this. */
TEST(the_thread_that_had_the_loop_may_reply_as_another_takes_over) {
  handover_t handover = {0};

  start(1);
  REQUIRE_OK(uv_loop_init(&handover.loop));
  REQUIRE_OK(
      uvs_post(uvs_worker(fx.sched, 0), &handover.task, queue_and_hand_over));
  latch_wait(&handover.queued);
  WAIT_UNTIL(atomic_load_explicit(&handover.replied, memory_order_relaxed));

  REQUIRE_OK(uv_run(&handover.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(handover.jobs[1].probe.dones, 1);
  REQUIRE_OK(uv_loop_close(&handover.loop));
  fixture_finish();
}
