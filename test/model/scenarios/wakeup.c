/* A user's loop is alive exactly while it is owed something, and once it is
 * not, no sender touches it. */

#include "scenarios/world.h"

static void post_a_to_host(void* arg) {
  world_t* world = arg;

  post(uvs_host(world->sched), &world->a, probe_run);
}

/* The client's post may come too late for the first run, but not the host's. */
static void post_from_both(world_t* world, uvs_executor_t* executor) {
  client_start(world, post_a_to_host);
  model_yield();
  post(executor, &world->b, probe_run);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->b.runs == 1);

  client_join(world);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->a.runs == 1);
}

/* Two threads find the host dormant at once. */
SCENARIO(wakeup_two_senders) {
  world_open(world, (uvs_options_t){.threads = 1, .flags = UVS_LAZY_START});
  post_from_both(world, uvs_host(world->sched));
  world_close(world);
}

/* The same for two executors, which share the loop's count of holds. */
SCENARIO(wakeup_two_executors) {
  MODEL_ASSERT(uvs_loop_attach(&world->other, &world->host) == 0);
  world_open(world, (uvs_options_t){.threads = 1, .flags = UVS_LAZY_START});
  post_from_both(world, world->other);
  MODEL_ASSERT(uvs_executor_close(world->other, NULL, NULL) == 0);
  world_close(world);
}

static void start_poster(uvs_task_t* task) {
  probe_run(task);
  client_start(probe_of(task)->world, post_a_to_host);
}

/* A post comes just as the host goes dormant. */
SCENARIO(wakeup_going_dormant) {
  world_open(world, (uvs_options_t){.threads = 1, .flags = UVS_LAZY_START});
  post(uvs_host(world->sched), &world->b, start_poster);
  uv_run(&world->host, UV_RUN_DEFAULT);
  client_join(world);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->a.runs == 1);
  world_close(world);
}

static void submit_in_vain(void* arg) {
  world_t* world = arg;

  MODEL_ASSERT(
      uvs_submit(world->pool, &world->c.task, probe_work, probe_done) ==
      UV_EAGAIN);
}

/* A refused submit keeps the host alive for a moment, and must let it end. */
SCENARIO(wakeup_refused) {
  world_open(
      world,
      (uvs_options_t){
          .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_REJECT});
  post_and_wait(world->pool, &world->a, probe_block);
  post(world->pool, &world->b, probe_run);
  client_start(world, submit_in_vain);
  model_yield();
  uv_run(&world->host, UV_RUN_DEFAULT);
  client_join(world);
  uv_run(&world->host, UV_RUN_DEFAULT);
  latch_open(&world->go);
  world_close(world);
}

/* The user closes the host after its last `done`, while the thread that sent
 * that may have yet to signal. A new loop in its place closes the scheduler. */
SCENARIO(wakeup_closed_host) {
  world_open(world, (uvs_options_t){.threads = 1});
  submit(world->pool, &world->a, probe_work);
  submit(world->pool, &world->b, probe_work);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->a.dones == 1 && world->b.dones == 1);
  MODEL_ASSERT(uv_loop_close(&world->host) == 0);

  model_explore(false);
  model_sleep(world, model_now());
  uv_loop_init(&world->host);
  world_close(world);
}

static void do_work(uv_work_t* req) {
  probe_run(req->data);
}

static void after_work(uv_work_t* req, int status) {
  probe_done(req->data, status);
}

static void queue_work(uv_loop_t* loop, uv_work_t* req, probe_t* probe) {
  req->data = probe;
  probe->accepted++;
  MODEL_ASSERT(
      uvs_queue_work(probe->world->pool, loop, req, do_work, after_work) == 0);
}

/* The same for a loop that has only requests, and is freed too. */
SCENARIO(wakeup_freed_loop) {
  uv_loop_t* loop = malloc(sizeof(*loop));
  uv_work_t reqs[2];

  uv_loop_init(loop);
  world_open(world, (uvs_options_t){.threads = 1});
  queue_work(loop, &reqs[0], &world->a);
  queue_work(loop, &reqs[1], &world->b);
  MODEL_ASSERT(uv_loop_close(loop) == UV_EBUSY);
  uv_run(loop, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->a.dones == 1 && world->b.dones == 1);
  MODEL_ASSERT(uv_loop_close(loop) == 0);
  free(loop);
  world_close(world);
}
