/* One node of many. It runs the jobs of the stream "jobs", and writes each
 * one's receipt to the stream "receipts", until SIGTERM. */
#include <signal.h>
#include <stdio.h>
#include <uvsched.h>
#include <uvsched/redis.h>

#include "shared/program.h"

enum { WORK_MS = 1, GRACE_MS = 2000 };

const char program_name[] = "cluster_node";
const char program_usage[] = "usage: cluster_node PORT\n";

static uvs_sched_t* sched;
static uvs_redis_t* node;

/* The job is acknowledged only once its receipt is stored. A node that dies
 * between the two leaves a job that runs again, and so a second receipt. */
static int write_receipt(const uvs_redis_job_t* job, uv_buf_t number) {
  char attempt[16];
  int size = snprintf(attempt, sizeof(attempt), "%u", (unsigned) job->attempt);
  const uvs_redis_field_t fields[] = {
      {uv_buf_init("number", 6), number},
      {uv_buf_init("attempt", 7), uv_buf_init(attempt, (unsigned) size)}};
  uvs_future_t* stored;
  int err = uvs_redis_add(&stored, node, "receipts", fields, 2);

  if (err != 0)
    return err;

  err = uvs_redis_await(job, stored);
  uvs_future_release(stored);
  return err;
}

static int run_job(const uvs_redis_job_t* job, void* data) {
  const uv_buf_t* number = uvs_redis_field(job, "number");

  (void) data;
  if (number == NULL)
    return UV_EINVAL; /* It ends in "jobs:dead". */

  uv_sleep(WORK_MS); /* Your work goes here. */
  return write_receipt(job, *number);
}

static int on_closed(uvs_future_t* self, uvs_future_t* closed, void* arg) {
  (void) self;
  (void) arg;
  check(uvs_future_status(closed), "finish", "the jobs in flight");
  check(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL), "close", "the pool");
  return 0;
}

static void on_sigterm(uv_signal_t* handle, int signum) {
  uvs_future_t* closed;

  (void) signum;
  uv_close((uv_handle_t*) handle, NULL);
  check(uvs_redis_close(&closed, node, GRACE_MS), "close", "the node");
  check(uvs_future_then(NULL, closed, uvs_host(sched), on_closed, NULL),
        "close",
        "the node");
  uvs_future_release(closed);
}

static void join_cluster(int port) {
  const uvs_redis_stream_t jobs = {.name = "jobs"};
  const uvs_redis_options_t options = {.host = "127.0.0.1",
                                       .port = port,
                                       .streams = &jobs,
                                       .stream_count = 1,
                                       .group = "workers",
                                       .executor = uvs_pool(sched),
                                       .handler = run_job,
                                       .claim_idle_ms = 1000, /* not 30 s */
                                       .on_event = uvs_log_stderr};

  check(uvs_redis_open(&node, sched, &options), "open", "the node");
}

int main(int argc, char** argv) {
  const uvs_options_t options = {
      .name = "jobs", .flags = UVS_BLOCKING, .threads = 2};
  uv_loop_t* loop = uv_default_loop();
  uv_signal_t sigterm;
  int port;

  if (argc != 2)
    refuse("expected one argument", "PORT");
  port = parse_number(argv[1], "a port", 1, 65535);

  check(uv_signal_init(loop, &sigterm), "watch", "signals");
  check(uv_signal_start(&sigterm, on_sigterm, SIGTERM), "watch", "signals");
  check(uvs_sched_create(&sched, &options), "create", "the pool");
  join_cluster(port);

  uv_run(loop, UV_RUN_DEFAULT);
  check(uv_loop_close(loop), "close", "the loop");
  return 0;
}
