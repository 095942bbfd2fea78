/* Two producers and one consumer: each task arrives once, and in order. */

#include "base/inbox.h"
#include "scenarios/world.h"

static void run_after_a(uvs_task_t* task) {
  MODEL_ASSERT(probe_of(task)->world->a.runs == 1);
  probe_run(task);
}

static void post_c(void* arg) {
  world_t* world = arg;

  post_and_wait(world->other, &world->c, probe_run);
}

static void produce(world_t* world) {
  client_start(world, post_c);
  post(world->other, &world->a, probe_run);
  post_and_wait(world->other, &world->b, run_after_a);
  client_join(world);
}

SCENARIO(inbox) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = uvs_worker(world->sched, 0);
  produce(world);
  world_close(world);
}

/* Enough for the pushes to leave hints of tasks that may be gone. */
enum { BURST = UVS__PREFETCH_DISTANCE + 2 };

static void run_in_turn_and_free(uvs_task_t* task) {
  probe_t* probe = task->data;

  MODEL_ASSERT(task == probe->world->burst[probe->runs]);
  free(task);
  if (++probe->runs == BURST)
    latch_open(&probe->ran);
}

SCENARIO(inbox_burst) {
  uvs_task_t* tasks[BURST];

  world_open(world, (uvs_options_t){.threads = 1});
  world->burst = tasks;
  world->a.accepted = BURST;
  for (int i = 0; i < BURST; i++) {
    tasks[i] = malloc(sizeof(uvs_task_t));
    uvs_task_init(tasks[i], &world->a);
    MODEL_ASSERT(uvs_post(world->pool, tasks[i], run_in_turn_and_free) == 0);
  }
  latch_wait(&world->a.ran);
  world_close(world);
}

/* The same producers on the fast path. */
SCENARIO(inbox_pool) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->other = world->pool;
  produce(world);
  world_close(world);
}

SCENARIO(inbox_serial) {
  world_open(world, (uvs_options_t){.threads = 2});
  MODEL_ASSERT(uvs_serial_create(&world->other, world->sched) == 0);
  produce(world);
  MODEL_ASSERT(uvs_executor_close(world->other, NULL, NULL) == 0);
  world_close(world);
}
