/* The bound is exact, and whoever waits for room hears of it. */

#include "os/thread.h"
#include "scenarios/world.h"

/* A queue of one that nobody takes from, and whose permit has been used once.
 */
static void open_blocked(world_t* world, int32_t policy) {
  world_open(world,
             (uvs_options_t){
                 .threads = 1, .queue_capacity = 1, .full_policy = policy});
  post_and_wait(world->pool, &world->a, probe_block);
}

static void try_post(probe_t* probe) {
  int err = uvs_post(probe->world->pool, &probe->task, probe_run);

  MODEL_ASSERT(err == 0 || err == UV_EAGAIN);
  probe->accepted = err == 0;
}

static void try_post_c(void* arg) {
  try_post(&((world_t*) arg)->c);
}

SCENARIO(capacity) {
  open_blocked(world, UVS_FULL_REJECT);
  client_start(world, try_post_c);
  try_post(&world->b);
  client_join(world);
  MODEL_ASSERT(world->b.accepted + world->c.accepted == 1);
  latch_open(&world->go);
  world_close(world);
}

static void fork_and_block(uvs_task_t* task) {
  world_t* world = probe_of(task)->world;

  post(world->pool, &world->b, probe_run);
  probe_block(task);
}

/* A task's own post takes the permit that it has freed, while a producer may be
 * collecting that permit. Either way, no more room is left. */
SCENARIO(capacity_continuation) {
  world_open(
      world,
      (uvs_options_t){
          .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_REJECT});
  post(world->pool, &world->a, fork_and_block);
  try_post(&world->c);
  latch_wait(&world->a.ran);
  try_post(&world->d);
  MODEL_ASSERT(!world->d.accepted);
  latch_open(&world->go);
  world_close(world);
}

static void post_three(void* arg) {
  world_t* world = arg;

  post(world->pool, &world->a, probe_run);
  post(world->pool, &world->b, probe_run);
  post_and_wait(world->pool, &world->c, probe_run);
}

SCENARIO(capacity_block) {
  world_open(world, (uvs_options_t){.threads = 1, .queue_capacity = 1});
  client_start(world, post_three);
  client_join(world);
  world_close(world);
}

static void post_probe(void* arg) {
  probe_t* probe = arg;

  post(probe->world->pool, probe, probe_run);
}

/* Room for both comes with one signal, and the stuck thread sends no other. */
SCENARIO(capacity_block_two) {
  uv_thread_t producers[2];

  world_open(world, (uvs_options_t){.threads = 1, .queue_capacity = 2});
  model_explore(false);
  post_and_wait(world->pool, &world->a, probe_block);
  submit(world->pool, &world->b, probe_work);
  submit(world->pool, &world->c, probe_work);
  model_explore(true);

  uvs__thread_create(&producers[0], NULL, post_probe, &world->a);
  uvs__thread_create(&producers[1], NULL, post_probe, &world->d);
  model_yield();
  MODEL_ASSERT(uvs_cancel(&world->b.task) == 0);
  MODEL_ASSERT(uvs_cancel(&world->c.task) == 0);
  uv_thread_join(&producers[0]);
  uv_thread_join(&producers[1]);
  latch_open(&world->go);
  world_close(world);
}

SCENARIO(capacity_when_room) {
  open_blocked(world, UVS_FULL_REJECT);
  post(world->pool, &world->b, probe_run);
  latch_open(&world->go);
  world->c.accepted++;
  MODEL_ASSERT(uvs_when_room(world->sched, &world->c.task, probe_done) == 0);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->c.dones == 1 && world->c.status == 0);
  post(world->pool, &world->d, probe_run);
  world_close(world);
}

/* The victim may start just as it is evicted. */
SCENARIO(capacity_evict) {
  int err;

  open_blocked(world, UVS_FULL_DISCARD_OLDEST);
  submit(world->pool, &world->b, probe_work);
  latch_open(&world->go);
  err = uvs_submit(world->pool, &world->c.task, probe_work, probe_done);
  MODEL_ASSERT(err == 0);
  world->c.accepted++;
  uv_run(&world->host, UV_RUN_DEFAULT);

  MODEL_ASSERT(world->b.runs == (world->b.status == 0));
  MODEL_ASSERT(world->c.runs == (world->c.status == 0));
  MODEL_ASSERT(world->b.runs + world->c.runs > 0);
  world_close(world);
}
