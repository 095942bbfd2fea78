#include "scenarios/world.h"

#include "base/alloc.h"
#include "os/thread.h"

void model_run(void* scenario) {
  union {
    void* address;
    void (*run)(world_t* world);
  } function = {scenario};
  world_t* world = calloc(1, sizeof(*world));

  thread_locals_clear();
  /* The library notes its first allocation, but the search replays executions,
   * which must all start alike. The yield begins a new time slice. */
  uvs__free(uvs__malloc(1));
  model_yield();

  world->a.world = world->b.world = world->c.world = world->d.world = world;
  uv_loop_init(&world->host);
  function.run(world);
  MODEL_ASSERT(uv_loop_close(&world->host) == 0);
  free(world);
}

int see_loop(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  return 0;
}

void world_open(world_t* world, uvs_options_t options) {
  options.host = &world->host;
  options.watchdog_interval_ms = UVS_OFF;
  if (options.spin_us == 0)
    options.spin_us = UVS_OFF;
  /* A thread that woke to retire would make up for a lost wake-up. */
  if (options.keep_alive_ms == 0)
    options.keep_alive_ms = UVS_OFF;

  MODEL_ASSERT(uvs_sched_create(&world->sched, &options) == 0);
  world->pool = uvs_pool(world->sched);
  model_explore(true);
}

static void on_closed(void* arg, int status) {
  world_t* world = arg;

  MODEL_ASSERT(status == 0 && !world->closed);
  world->closed = true;
}

void world_begin_close(world_t* world, uint64_t grace_ms) {
  MODEL_ASSERT(uvs_sched_close(world->sched, grace_ms, on_closed, world) == 0);
}

void world_finish_close(world_t* world) {
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->closed);
}

static void check_once(const probe_t* probe) {
  MODEL_ASSERT((probe->dones > 0 ? probe->dones : probe->runs) ==
               probe->accepted);
}

void world_close(world_t* world) {
  uvs_stats_t stats;

  model_explore(false);
  uvs_sched_retain(world->sched);
  world_begin_close(world, UVS_FOREVER);
  world_finish_close(world);
  uvs_sched_stats(world->sched, &stats);
  uvs_sched_release(world->sched);

  MODEL_ASSERT(stats.queue_depth == 0);
  check_once(&world->a);
  check_once(&world->b);
  check_once(&world->c);
  check_once(&world->d);
}

void client_start(world_t* world, uv_thread_cb main) {
  uvs__thread_create(&world->client, NULL, main, world);
}

void client_join(world_t* world) {
  uv_thread_join(&world->client);
}

probe_t* probe_of(uvs_task_t* task) {
  return (probe_t*) task;
}

void probe_run(uvs_task_t* task) {
  probe_t* probe = probe_of(task);

  MODEL_ASSERT(probe->dones == 0);
  probe->runs++;
  latch_open(&probe->ran);
}

int probe_work(uvs_task_t* task) {
  probe_run(task);
  return 0;
}

void probe_done(uvs_task_t* task, int status) {
  probe_t* probe = probe_of(task);

  MODEL_ASSERT(!probe->world->closed);
  MODEL_ASSERT(status == UV_ECANCELED || status == UV_ENOBUFS || status == 0);
  probe->dones++;
  probe->status = status;
}

void probe_block(uvs_task_t* task) {
  probe_run(task);
  latch_wait(&probe_of(task)->world->go);
}

void post(uvs_executor_t* executor, probe_t* probe, uvs_post_cb cb) {
  probe->accepted++;
  MODEL_ASSERT(uvs_post(executor, &probe->task, cb) == 0);
}

void submit(uvs_executor_t* executor, probe_t* probe, uvs_work_cb work) {
  probe->accepted++;
  MODEL_ASSERT(uvs_submit(executor, &probe->task, work, probe_done) == 0);
}

void schedule(uvs_executor_t* executor, probe_t* probe, uint64_t delay_ms) {
  probe->accepted++;
  MODEL_ASSERT(
      uvs_schedule(executor, &probe->task, probe_work, probe_done, delay_ms) ==
      0);
}

void post_and_wait(uvs_executor_t* executor, probe_t* probe, uvs_post_cb cb) {
  post(executor, probe, cb);
  latch_wait(&probe->ran);
}
