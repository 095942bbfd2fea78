/* Adds numbered jobs to the stream "jobs", and ends once the server has them
 * all. `redis-cli XADD jobs '*' number 7` adds the same kind of job. */
#include <stdio.h>
#include <uvsched.h>
#include <uvsched/redis.h>

#include "shared/program.h"

enum { BATCH = 1000 };

const char program_name[] = "cluster_producer";
const char program_usage[] = "usage: cluster_producer PORT JOBS\n";

static uvs_future_t* add_job(uvs_redis_t* node, int number) {
  char text[16];
  int size = snprintf(text, sizeof(text), "%d", number);
  const uvs_redis_field_t field = {uv_buf_init("number", 6),
                                   uv_buf_init(text, (unsigned) size)};
  uvs_future_t* id;

  check(uvs_redis_add(&id, node, "jobs", &field, 1), "add", "a job");
  return id;
}

/* A failed future's value says what went wrong. */
static void await(uvs_future_t* future, const char* action, const char* what) {
  check(uvs_future_wait(future, UVS_FOREVER), action, what);
  if (uvs_future_status(future) < 0 && uvs_future_value(future) != NULL)
    fail(action, what, uvs_future_value(future));
  check(uvs_future_status(future), action, what);
}

/* A whole batch is on its way before the first answer is waited for. */
static void add_batch(uvs_redis_t* node, int first, int count) {
  uvs_future_t* ids[BATCH];

  for (int i = 0; i < count; i++)
    ids[i] = add_job(node, first + i);
  for (int i = 0; i < count; i++) {
    await(ids[i], "add", "a job");
    uvs_future_release(ids[i]);
  }
}

int main(int argc, char** argv) {
  /* This program runs no loop and no task, so its main thread may block. */
  const uvs_options_t no_loop = {.flags = UVS_OWN_HOST | UVS_LAZY_START};
  uvs_redis_options_t server = {.host = "127.0.0.1"};
  uvs_sched_t* sched;
  uvs_redis_t* node;
  uvs_future_t* closed;
  int jobs;

  if (argc != 3)
    refuse("expected two arguments", "PORT JOBS");
  server.port = parse_number(argv[1], "a port", 1, 65535);
  jobs = parse_number(argv[2], "a number of jobs", 1, 100000000);

  check(uvs_sched_create(&sched, &no_loop), "create", "a scheduler");
  check(uvs_redis_open(&node, sched, &server), "open", "the node");
  await(uvs_redis_ready(node), "reach", "Redis");

  for (int added = 0; added < jobs; added += BATCH)
    add_batch(node, added + 1, jobs - added < BATCH ? jobs - added : BATCH);

  check(uvs_redis_close(&closed, node, UVS_FOREVER), "close", "the node");
  await(closed, "close", "the node");
  uvs_future_release(closed);
  check(uvs_sched_destroy(sched, UVS_FOREVER), "close", "the scheduler");
  return 0;
}
