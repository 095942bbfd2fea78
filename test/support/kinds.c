#include "support/kinds.h"

typedef struct {
  uvs_task_t task;
  uv_thread_cb function;
  atomic_int returned;
} call_t;

static int open_kind;
static _Atomic(uvs_executor_t*) open_executor;
static uv_thread_t loop_thread;
static uv_timer_t keep_alive;
static atomic_int loop_ended;

static void never(uv_timer_t* timer) {
  (void) timer;
}

static void run_attached_loop(void* arg) {
  uvs_executor_t* executor;
  uv_loop_t loop;

  (void) arg;
  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uv_timer_init(&loop, &keep_alive));
  REQUIRE_OK(uv_timer_start(&keep_alive, never, UVS_FOREVER, 0));
  REQUIRE_OK(uvs_loop_attach(&executor, &loop));
  open_executor = executor;
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
  loop_ended = 1;
}

static void end_attached_loop(void* arg) {
  REQUIRE_OK(uvs_executor_close(arg, NULL, NULL));
  uv_close((uv_handle_t*) &keep_alive, NULL);
}

uvs_executor_t* kind_open(int kind) {
  uvs_executor_t* made;

  open_kind = kind;
  switch (kind) {
    case ON_POOL:
      return fx.pool;
    case ON_WORKER:
      return uvs_worker(fx.sched, 0);
    case ON_HOST:
      return fx.host;
    case ON_SERIAL:
      REQUIRE_OK(uvs_serial_create(&made, fx.sched));
      open_executor = made;
      return made;
    case ON_LIMITED:
      REQUIRE_OK(uvs_limited_create(
          &made, fx.sched, &(uvs_limit_options_t){.concurrency = 1}));
      open_executor = made;
      return made;
    default:
      loop_ended = 0;
      loop_thread = thread_start(run_attached_loop, NULL);
      WAIT_UNTIL(open_executor != NULL);
      return open_executor;
  }
}

void kind_close(void) {
  if (open_kind == ON_SERIAL || open_kind == ON_LIMITED)
    REQUIRE_OK(uvs_executor_close(open_executor, NULL, NULL));

  if (open_kind == ON_ATTACHED) {
    call_on(open_executor, end_attached_loop, open_executor);
    RUN_UNTIL(loop_ended);
    thread_join(loop_thread);
  }

  open_executor = NULL;
}

void kind_finish(void) {
  kind_close();
  fixture_finish();
}

static void make_call(uvs_task_t* task) {
  call_t* call = (call_t*) task;

  call->function(task->data);
  call->returned = 1;
}

void call_on(uvs_executor_t* executor, uv_thread_cb function, void* arg) {
  call_t call = {.task.data = arg, .function = function};

  REQUIRE_OK(uvs_post(executor, &call.task, make_call));
  RUN_UNTIL(call.returned);
}
