/* Submit against close: a task is refused, or ends before the close does. */

#include "scenarios/world.h"

static void try_submit(void* arg) {
  world_t* world = arg;
  int err = uvs_submit(world->other, &world->a.task, probe_work, probe_done);

  MODEL_ASSERT(err == 0 || err == UV_ESHUTDOWN);
  world->a.accepted = err == 0;
  uvs_sched_release(world->sched);
}

/* Unlike a submit, it takes no reference to the host. */
static void try_post(void* arg) {
  world_t* world = arg;
  int err = uvs_post(world->other, &world->a.task, probe_run);

  MODEL_ASSERT(err == 0 || err == UV_ESHUTDOWN);
  world->a.accepted = err == 0;
  uvs_sched_release(world->sched);
}

static void race(world_t* world, uv_thread_cb client, uint64_t grace_ms) {
  uvs_sched_retain(world->sched);
  client_start(world, client);
  model_yield();
  world_begin_close(world, grace_ms);
  world_finish_close(world);
  client_join(world);
}

SCENARIO(close_post) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = world->pool;
  race(world, try_post, UVS_FOREVER);
  MODEL_ASSERT(world->a.runs == world->a.accepted);
}

SCENARIO(close_submit) {
  world_open(world, (uvs_options_t){.threads = 2});
  world->other = uvs_worker(world->sched, 1);
  race(world, try_submit, UVS_FOREVER);
  MODEL_ASSERT(world->a.runs == world->a.accepted);
  MODEL_ASSERT(world->a.dones == world->a.accepted);
}

SCENARIO(close_abort) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = world->pool;
  race(world, try_submit, 0);
  MODEL_ASSERT(world->a.dones == world->a.accepted);
  MODEL_ASSERT(world->a.runs == (world->a.accepted && world->a.status == 0));
}

SCENARIO(close_host) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = uvs_host(world->sched);
  race(world, try_post, UVS_FOREVER);
  MODEL_ASSERT(world->a.runs == world->a.accepted);
}

/* The client may be starting the first thread. */
SCENARIO(close_lazy) {
  world_open(world, (uvs_options_t){.threads = 1, .flags = UVS_LAZY_START});
  world->other = world->pool;
  race(world, try_post, UVS_FOREVER);
  MODEL_ASSERT(world->a.runs == world->a.accepted);
}

static void try_schedule(void* arg) {
  world_t* world = arg;
  int err = uvs_schedule(
      world->other, &world->a.task, probe_work, probe_done, UVS_FOREVER);

  MODEL_ASSERT(err == 0 || err == UV_ESHUTDOWN);
  world->a.accepted = err == 0;
  uvs_sched_release(world->sched);
}

SCENARIO(close_timer) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = world->pool;
  race(world, try_schedule, UVS_FOREVER);
  MODEL_ASSERT(world->a.dones == world->a.accepted && world->a.runs == 0);
}

static void cancel_a(void* arg) {
  world_t* world = arg;

  uvs_cancel(&world->a.task);
  uvs_sched_release(world->sched);
}

/* A cancel, an abort and a thread all want the task. */
SCENARIO(close_cancel) {
  world_open(world, (uvs_options_t){.threads = 1});
  submit(world->pool, &world->a, probe_work);
  race(world, cancel_a, 0);
  MODEL_ASSERT(world->a.dones == 1 && world->a.runs == (world->a.status == 0));
}

static void abort_sched(void* arg) {
  MODEL_ASSERT(uvs_sched_abort(((world_t*) arg)->sched) == 0);
}

static void submit_under_abort(uvs_task_t* task) {
  world_t* world = probe_of(task)->world;
  int err;

  client_start(world, abort_sched);
  err = uvs_submit(world->pool, &world->a.task, probe_work, probe_done);
  MODEL_ASSERT(err == 0 || err == UV_ESHUTDOWN);
  world->a.accepted = err == 0;
}

/* The only thread is stuck, so the submit or the abort must drop the task. */
static void meet_abort(world_t* world, bool in_callback) {
  world_open(world, (uvs_options_t){.threads = 1});
  post_and_wait(world->pool, &world->b, probe_block);
  if (in_callback)
    MODEL_ASSERT(uvs_post(uvs_host(world->sched),
                          &world->c.task,
                          submit_under_abort) == 0);
  else
    submit_under_abort(&world->c.task);
  uv_run(&world->host, UV_RUN_DEFAULT);

  MODEL_ASSERT(world->a.dones == world->a.accepted && world->a.runs == 0);
  client_join(world);
  latch_open(&world->go);
  world_close(world);
}

/* Only inside the host's callbacks does a submit take the fast path. */
SCENARIO(close_fast_path) {
  meet_abort(world, true);
}

SCENARIO(close_general_path) {
  meet_abort(world, false);
}

static void post_b_from_task(uvs_task_t* task) {
  world_t* world = probe_of(task)->world;

  post(world->pool, &world->b, probe_run);
  probe_run(task);
}

/* A task's own post is not refused by a close, and yet the threads must wait
 * for it. */
SCENARIO(close_continuation) {
  world_open(world, (uvs_options_t){.threads = 1});
  post(world->pool, &world->a, post_b_from_task);
  world_begin_close(world, UVS_FOREVER);
  world_finish_close(world);
  MODEL_ASSERT(world->a.runs == 1 && world->b.runs == 1);
}

/* The client may be waiting for room. */
SCENARIO(close_blocked) {
  world_open(world, (uvs_options_t){.threads = 1, .queue_capacity = 1});
  world->other = world->pool;
  post(world->pool, &world->b, probe_run);
  race(world, try_post, UVS_FOREVER);
  MODEL_ASSERT(world->a.runs == world->a.accepted && world->b.runs == 1);
}

static void post_a(void* arg) {
  world_t* world = arg;

  post(world->other, &world->a, probe_run);
}

/* Once its task has run, the executor may be freed under a producer that has
 * not returned yet, and that holds no reference. */
SCENARIO(close_under_producer) {
  world_open(world, (uvs_options_t){.threads = 1, .on_thread_start = see_loop});
  world->other = world->pool;
  post(world->pool, &world->b, probe_run);
  client_start(world, post_a);
  latch_wait(&world->a.ran);
  world_begin_close(world, UVS_FOREVER);
  world_finish_close(world);
  client_join(world);
}

/* The same for a serial executor, which frees itself. */
SCENARIO(close_serial) {
  world_open(world, (uvs_options_t){.threads = 1});
  MODEL_ASSERT(uvs_serial_create(&world->other, world->sched) == 0);
  client_start(world, post_a);
  latch_wait(&world->a.ran);
  MODEL_ASSERT(uvs_executor_close(world->other, NULL, NULL) == 0);
  world_begin_close(world, UVS_FOREVER);
  world_finish_close(world);
  client_join(world);
}

static void close_own_loop(uvs_task_t* task) {
  probe_run(task);
  MODEL_ASSERT(uvs_executor_close(uvs_current(), NULL, NULL) == 0);
}

static void post_the_close(void* arg) {
  world_t* world = arg;

  post(world->other, &world->a, close_own_loop);
}

/* And for an attached loop, whose handle must outlast the wake-up. */
SCENARIO(close_attached) {
  uv_async_t keeper;

  MODEL_ASSERT(uvs_loop_attach(&world->other, &world->host) == 0);
  uv_async_init(&world->host, &keeper, NULL);
  model_explore(true);
  client_start(world, post_the_close);
  post(world->other, &world->b, probe_run);
  while (world->a.runs == 0)
    uv_run(&world->host, UV_RUN_ONCE);

  uv_close((uv_handle_t*) &keeper, NULL);
  uv_run(&world->host, UV_RUN_DEFAULT);
  client_join(world);
  MODEL_ASSERT(world->a.runs == 1 && world->b.runs == 1);
}
