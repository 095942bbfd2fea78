/* UVS_OWN_HOST: a scheduler in a program that runs no loop. */

#include "support/fixture.h"

static uvs_sched_t* create(int capacity) {
  uvs_options_t options = {
      .flags = UVS_OWN_HOST, .threads = 1, .queue_capacity = capacity};
  uvs_sched_t* sched;

  REQUIRE_OK(uvs_sched_create(&sched, &options));
  return sched;
}

TEST(done_and_host_tasks_run_on_the_extra_thread) {
  uvs_sched_t* sched = create(0);
  probe_t submitted = {0};
  probe_t posted = {0};

  REQUIRE_OK(probe_submit(uvs_pool(sched), &submitted));
  WAIT_UNTIL(submitted.dones == 1);
  REQUIRE_OK(probe_post(uvs_host(sched), &posted));
  WAIT_UNTIL(posted.works == 1);
  REQUIRE(!on_this_thread(&submitted.done) && submitted.done.index == -1);
  REQUIRE(uv_thread_equal(&submitted.done.thread, &posted.work.thread));
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(the_creator_waits_for_room_and_destroy_for_every_done) {
  static probe_t probes[2000];
  uvs_sched_t* sched = create(2);

  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE_OK(probe_submit(uvs_pool(sched), &probes[i]));
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
  for (int i = 0; i < COUNT_OF(probes); i++)
    REQUIRE(probes[i].dones == 1 && probes[i].status == 0);
}

TEST(destroy_aborts_after_the_grace) {
  uvs_sched_t* sched = create(0);
  probe_t running = {.until_cancelled = 1};
  probe_t waiting = {0};

  REQUIRE_OK(probe_submit(uvs_pool(sched), &running));
  REQUIRE_OK(probe_submit(uvs_pool(sched), &waiting));
  WAIT_UNTIL(running.works == 1);
  REQUIRE_OK(uvs_sched_destroy(sched, 10));
  REQUIRE(running.dones == 1 && waiting.status == UV_ECANCELED);
}

static void destroy(void* sched) {
  REQUIRE_OK(uvs_sched_destroy(sched, UVS_FOREVER));
}

TEST(any_plain_thread_may_destroy_and_nothing_is_left) {
  int threads;
  int descriptors;

  /* libuv and the sanitizers set themselves up in the first round. */
  destroy(create(0));
  threads = count_threads();
  descriptors = count_descriptors();
  for (int i = 0; i < 100; i++)
    run_on_plain_thread(destroy, create(0));
  REQUIRE_EQ(count_descriptors(), descriptors);
  WAIT_UNTIL(count_threads() <= threads);
}

static int destroy_from_work(uvs_task_t* task) {
  return uvs_sched_destroy(task->data, 0);
}

TEST_EACH(its_own_threads_may_not_destroy_it_nor_others_close_it, 2) {
  uvs_sched_t* sched = create(0);
  probe_t probe = {.task.data = sched};

  REQUIRE_EQ(uvs_sched_close(sched, 0, NULL, NULL), UV_EINVAL);
  REQUIRE_OK(uvs_submit(_i ? uvs_host(sched) : uvs_pool(sched),
                        &probe.task,
                        destroy_from_work,
                        probe_done));
  WAIT_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_EINVAL);
  destroy(sched);
}

static void note_arrival(uv_stream_t* stream, int status) {
  REQUIRE_OK(status);
  latch_open(stream->data);
}

TEST(destroy_closes_an_idle_stream_that_was_left_on_its_loop) {
  uvs_sched_t* sched = create(0);
  latch_t arrived = {0};
  union uv_any_handle any = {.handle.data = &arrived};
  uv_os_sock_t peer;
  char byte;

  fixture_start_loop();
  peer = open_movable_stream(fx.loop, &any);
  REQUIRE_OK(uvs_stream_move(&any.stream, uvs_host(sched), note_arrival));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  latch_wait(&arrived);

  destroy(sched);
  REQUIRE_EQ(socket_read(peer, &byte, 1), 0);
}

TEST(a_second_destroy_is_refused) {
  uvs_sched_t* sched = create(0);

  uvs_sched_retain(sched);
  destroy(sched);
  REQUIRE_EQ(uvs_sched_destroy(sched, 0), UV_EALREADY);
  uvs_sched_release(sched);
}

TEST(destroy_does_not_wait_for_a_done_that_its_caller_must_run) {
  uvs_sched_t* sched = create(0);
  probe_t probe = {0};

  fixture_start((uvs_options_t){0});
  probe.task.reply_to = fx.host;
  REQUIRE_OK(probe_submit(uvs_pool(sched), &probe));
  REQUIRE_EQ(uvs_sched_destroy(sched, UVS_FOREVER), UV_EBUSY);
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_OK(probe.status);
  destroy(sched);
  fixture_finish();
}

static void destroy_from_done(uvs_task_t* task, int status) {
  REQUIRE_OK(status);
  probe_done(task, uvs_sched_destroy(task->data, UVS_FOREVER));
}

TEST(destroy_does_not_wait_for_the_done_that_calls_it) {
  uvs_sched_t* sched = create(0);
  probe_t probe = {.task.data = sched};

  fixture_start((uvs_options_t){0});
  probe.task.reply_to = fx.host;
  REQUIRE_OK(
      uvs_submit(uvs_pool(sched), &probe.task, probe_work, destroy_from_done));
  RUN_UNTIL(probe.dones == 1);
  REQUIRE_EQ(probe.status, UV_EBUSY);
  destroy(sched);
  fixture_finish();
}

static void note_close(void* latch, int status) {
  REQUIRE_OK(status);
  latch_open(latch);
}

static latch_t closed;

static void close_from_host(uvs_task_t* task) {
  REQUIRE_OK(uvs_sched_close(task->data, UVS_FOREVER, note_close, &closed));
}

TEST(it_may_close_itself_and_nothing_is_left) {
  uvs_task_t task = {0};
  int threads;
  int descriptors;

  destroy(create(0));
  threads = count_threads();
  descriptors = count_descriptors();
  task.data = create(0);
  REQUIRE_OK(uvs_post(uvs_host(task.data), &task, close_from_host));
  latch_wait(&closed);
  WAIT_UNTIL(count_threads() <= threads && count_descriptors() == descriptors);
}
