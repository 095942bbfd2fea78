#include "support/bare_loop.h"

uv_loop_t* loop_create(void) {
  uv_loop_t* loop = pages_create(sizeof(*loop));

  REQUIRE_OK(uv_loop_init(loop));
  return loop;
}

void loop_destroy(uv_loop_t* loop) {
  REQUIRE_OK(uv_loop_close(loop));
  pages_forbid(loop, sizeof(*loop));
}

void run_to_end(void* loop) {
  REQUIRE_OK(uv_run(loop, UV_RUN_DEFAULT));
}

uvs_sched_t* sched_create_on(uv_loop_t* host, uvs_options_t options) {
  uvs_sched_t* sched;

  options.host = host;
  options.flags |= UVS_BLOCKING | (host == NULL ? UVS_OWN_HOST : 0);
  options.on_event = record_event;
  if (options.threads == 0)
    options.threads = 1;
  REQUIRE_OK(uvs_sched_create(&sched, &options));
  return sched;
}

void sched_finish_on(uv_loop_t* host, uvs_sched_t* sched) {
  atomic_int closes = 0;

  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, count_close, &closes));
  run_to_end(host);
  REQUIRE_EQ(closes, 1);
  loop_destroy(host);
}

void count_close(void* count, int status) {
  REQUIRE_OK(status);
  ++*(atomic_int*) count;
}

static void work(uv_work_t* req) {
  probe_work(&((request_t*) req)->probe.task);
}

static void after_work(uv_work_t* req, int status) {
  probe_done(&((request_t*) req)->probe.task, status);
}

int request_queue(uvs_executor_t* executor,
                  uv_loop_t* loop,
                  request_t* request) {
  return uvs_queue_work(executor, loop, &request->req, work, after_work);
}
