#include "faults/sweep/scenario.h"

#include <stdbool.h>
#include <string.h>

#include "support/futures.h"

enum { THREADS = 2, ITEMS = 3 };

static struct {
  int shortage;
  atomic_int shortfalls;
  atomic_int owed; /* callbacks */
  atomic_int deadlocks;
  uvs_sched_t* sched;
  uvs_executor_t* pool;
  uvs_executor_t* worker;
} run;

static bool succeeds(int status) {
  if (status != 0 && status != UV_ESRCH)
    REQUIRE_EQ(status, run.shortage);
  run.shortfalls += status != 0;
  return status == 0;
}

/* For a call that promises one callback, which may come before it returns. */
static bool owes(int status) {
  run.owed += status == 0;
  return succeeds(status);
}

static void pay(int status) {
  succeeds(status);
  run.owed--;
}

static void collect(void) {
  RUN_UNTIL(run.owed == 0);
}

static int nothing(uvs_task_t* task) {
  (void) task;
  return 0;
}

static void on_post(uvs_task_t* task) {
  (void) task;
  pay(0);
}

static void on_call(void* arg) {
  (void) arg;
  pay(0);
}

static void on_done(uvs_task_t* task, int status) {
  (void) task;
  pay(status);
}

static void on_cancelled(uvs_task_t* task, int status) {
  REQUIRE(status != 0);
  on_done(task, status == UV_ECANCELED ? 0 : status);
}

static void on_closed(void* arg, int status) {
  (void) arg;
  REQUIRE_OK(status);
  pay(0);
}

static void use_executor(uvs_executor_t* executor) {
  uvs_task_t tasks[7] = {[1] = {.reply_to = run.worker}};
  uvs_task_t* batch[] = {&tasks[5], &tasks[6]};
  ssize_t accepted = uvs_submit_many(executor, batch, 2, nothing, on_done);

  if (accepted < 0)
    succeeds((int) accepted);
  else
    run.owed += (int) accepted;
  owes(uvs_call(executor, on_call, NULL));
  owes(uvs_post(executor, &tasks[0], on_post));
  owes(uvs_submit(executor, &tasks[1], nothing, on_done));
  owes(uvs_when_room(run.sched, &tasks[2], on_done));
  if (owes(uvs_schedule(executor, &tasks[3], nothing, on_done, UVS_FOREVER)))
    uvs_reschedule(&tasks[3], 0);
  if (owes(uvs_repeat(
          executor, &tasks[4], nothing, on_cancelled, 0, 1, UVS_FIXED_RATE)))
    uvs_cancel(&tasks[4]);
  collect();
}

static void use_executors(void) {
  const uvs_limit_options_t limits = {
      .name = "tenant", .concurrency = 1, .per_second = 10000};
  uvs_executor_t* executor;

  use_executor(run.pool);
  use_executor(uvs_worker(run.sched, 1));
  use_executor(uvs_host(run.sched));
  if (succeeds(uvs_serial_create(&executor, run.sched))) {
    use_executor(executor);
    REQUIRE(owes(uvs_executor_close(executor, on_closed, NULL)));
  }
  if (succeeds(uvs_limited_create(&executor, run.sched, &limits))) {
    use_executor(executor);
    REQUIRE(owes(uvs_executor_close(executor, on_closed, NULL)));
  }
  if (succeeds(uvs_loop_attach(&executor, fx.loop))) {
    use_executor(executor);
    REQUIRE(owes(uvs_executor_close(executor, on_closed, NULL)));
  }
  collect();
}

static void work(uv_work_t* req) {
  (void) req;
}

static void after_work(uv_work_t* req, int status) {
  (void) req;
  pay(status);
}

static void queue_work(void) {
  uv_work_t req;

  owes(uvs_queue_work(run.pool, fx.loop, &req, work, after_work));
  collect();
}

static int give_value(uvs_future_t* self, void* frees) {
  uvs_future_set_value(self, frees, count_free);
  (*(atomic_int*) frees)--;
  return 0;
}

static int continue_from(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) arg;
  pay(uvs_future_status(source));
  return 0;
}

static void use_futures(void) {
  static atomic_int frees; /* less the values made */
  uvs_future_t* made[6];
  uvs_promise_t* promise = NULL;
  size_t n = 0;

  n += succeeds(uvs_future_run(&made[n], run.pool, give_value, &frees));
  n += succeeds(uvs_promise_create(&promise, &made[n]));
  n += succeeds(uvs_future_all(&made[n], made, n));
  if (n > 0) {
    n += owes(uvs_future_then(
        &made[n], made[n - 1], run.worker, continue_from, NULL));
    n += succeeds(uvs_future_any(&made[n], &made[n - 1], 1));
    /* A pool that is left with no thread would drop the timer, and the timeout
     * would then cancel all of these. */
    n += succeeds(uvs_future_timeout(
        &made[n], made[n - 1], uvs_host(run.sched), DEADLINE_MS));
  }

  if (promise != NULL)
    REQUIRE_OK(uvs_promise_settle(promise, 0, NULL, NULL));
  uvs_promise_release(promise);
  while (n > 0)
    succeeds(outcome_of(made[--n]));
  collect();
  RUN_UNTIL(frees == 0);
}

static int count_range(size_t begin, size_t end, void* left) {
  *(atomic_int*) left -= (int) (end - begin);
  return 0;
}

static int fork_and_join(uvs_future_t* self, void* left) {
  uvs_future_t* loop;
  int err;

  (void) self;
  err = uvs_parallel_for(&loop, run.pool, ITEMS, 1, count_range, left);
  if (err != 0)
    return err;

  err = uvs_future_join(loop, UVS_FOREVER);
  if (err == 0)
    err = uvs_future_status(loop);
  REQUIRE(err != 0 || *(atomic_int*) left == 0);
  uvs_future_release(loop);
  return err;
}

static int forward_to(uvs_future_t* self, uvs_future_t* source, void* inner) {
  (void) source;
  return uvs_future_forward(self, inner);
}

static void free_nothing(void* arg) {
  (void) arg;
  pay(0);
}

static void compose_futures(void) {
  const uvs_future_options_t options = {.free_arg = free_nothing};
  /* One for each run: after a failed join, its ranges may go on. */
  static atomic_int left[10000];
  static int runs;
  uvs_future_t* made[5];
  size_t n = 0;

  left[++runs] = ITEMS;
  n += owes(uvs_future_run_ex(
      &made[n], run.pool, fork_and_join, &left[runs], &options));
  n += succeeds(uvs_future_delay(&made[n], run.pool, 0));
  if (n > 0) {
    n += succeeds(uvs_future_shield(&made[n], made[0]));
    n += owes(uvs_future_then_ex(
        &made[n], made[n - 1], run.pool, forward_to, made[0], &options));
    n += succeeds(uvs_future_all_ok(&made[n], &made[n - 1], 1));
  }
  while (n > 0)
    succeeds(outcome_of(made[--n]));
  collect();
}

static int take_item(uvs_cycle_t* cycle, void* future) {
  uvs_item_t* item;

  if (uvs_cycle_take(cycle, &item, 1) == 0)
    return 0;

  pay(0);
  return future != NULL ? uvs_cycle_await(cycle, future) : 0;
}

static void on_cycle_error(int status, int consumer, void* data) {
  (void) consumer;
  (void) data;
  REQUIRE(!succeeds(status));
}

static void on_drop(uvs_item_t* item, int status, void* data) {
  (void) item;
  (void) data;
  REQUIRE_EQ(status, UV_ECANCELED);
  pay(0);
}

static void on_service_exit(int status, void* data) {
  (void) data;
  pay(status);
}

static void steer_service(uvs_service_t* service) {
  uvs_future_t* notice;

  if (succeeds(uvs_service_pause(service, &notice)))
    REQUIRE_OK(outcome_of(notice));
  uvs_service_resume(service);
  if (succeeds(uvs_service_when_room(service, &notice)))
    uvs_future_release(notice);
  REQUIRE_OK(uvs_service_stop(service, UVS_STOP_DRAIN));
  if (succeeds(uvs_service_when_stopped(service, &notice)))
    succeeds(outcome_of(notice));
}

static void use_service(uvs_executor_t* executor) {
  uvs_service_options_t options = {.executor = executor,
                                   .loop = fx.loop,
                                   .consumers = 2,
                                   .queue_capacity = ITEMS,
                                   .pace.host = uvs_host(run.sched),
                                   .cycle = take_item,
                                   .on_error = on_cycle_error,
                                   .on_drop = on_drop,
                                   .on_exit = on_service_exit};
  uvs_item_t items[ITEMS] = {0};
  uvs_future_t* settled = NULL;
  uvs_service_t* service;

  succeeds(uvs_future_all(&settled, NULL, 0));
  options.data = settled;
  if (succeeds(uvs_service_create(&service, &options))) {
    for (int i = 0; i < ITEMS; i++)
      REQUIRE(owes(uvs_service_push(service, &items[i])));
    if (owes(uvs_service_start(service)))
      steer_service(service);
    uvs_service_destroy(service);
  }
  collect();
  uvs_future_release(settled);
}

static void on_pipe_closed(uv_handle_t* handle) {
  (void) handle;
  pay(0);
}

static void on_moved(uv_stream_t* stream, int status) {
  if (status == 0)
    uv_close((uv_handle_t*) stream, on_pipe_closed);
  else
    pay(status);
}

static void move_stream(void) {
  union uv_any_handle any;
  uv_os_sock_t peer;

#if MOVES_PIPES
  /* Unlike open_movable_stream(), this may run out of descriptors. */
  uv_file ends[2];

  if (!succeeds(uv_pipe(ends, 0, 0)))
    return;

  REQUIRE_OK(uv_pipe_init(fx.loop, &any.pipe, 0));
  REQUIRE_OK(uv_pipe_open(&any.pipe, ends[0]));
  peer = ends[1];
#else
  peer = open_movable_stream(fx.loop, &any);
#endif
  if (!owes(uvs_stream_move(&any.stream, run.worker, on_moved))) {
    run.owed++;
    uv_close(&any.handle, on_pipe_closed);
  }
  collect();
  socket_close(peer);
}

static void count_metric(const uvs_metric_t* metric, void* count) {
  (void) metric;
  ++*(int*) count;
}

static void count_sched(uvs_sched_t* sched, void* count) {
  *(int*) count += sched == run.sched;
}

/* A reading is whole or absent: the meter comes last in both forms. */
static void read_metrics(void) {
  const uvs_meter_options_t options = {
      .name = "zebras", .help = "Zebras.", .type = UVS_METRIC_GAUGE};
  static const char last[] = "\nzebras{scheduler=\"isolated\"} 0\n";
  static int first_count;
  uvs_meter_t* meter;
  uv_buf_t text;
  int count = 0;

  if (succeeds(uvs_sched_walk(count_sched, &count)))
    count--;
  REQUIRE_EQ(count, 0);
  if (!succeeds(uvs_meter_create(&meter, run.sched, &options)))
    return;

  if (succeeds(uvs_metrics_visit(run.sched, count_metric, &count))) {
    first_count = first_count != 0 ? first_count : count;
    count -= first_count;
  }
  REQUIRE_EQ(count, 0);

  if (succeeds(uvs_metrics_prometheus(NULL, &text))) {
    REQUIRE_OK(strcmp(text.base + text.len - strlen(last), last));
    uvs_free(text.base);
  }
  uvs_meter_destroy(meter);
}

static void on_event(const uvs_event_t* event, void* data) {
  (void) data;
  run.deadlocks += event->kind == UVS_EVENT_DEADLOCK_SUSPECTED;
  run.shortfalls += event->kind == UVS_EVENT_THREAD_DEGRADED;
}

static void sink(const uvs_metric_t* metrics, size_t count, void* arg) {
  (void) arg;
  REQUIRE(count > 0 && metrics[count - 1].name != NULL);
}

static void get_stuck(uvs_task_t* task) {
  latch_wait(task->data);
  pay(0);
}

/* Its label makes the report too long for the stack. */
static void raise_the_alarm(void) {
  static char label[2048];
  uvs_task_t tasks[THREADS];
  latch_t gate = {0};

  if (label[0] == '\0')
    memset(label, 'x', sizeof(label) - 1);

  REQUIRE_OK(uvs_metrics_set_sink(run.sched, sink, NULL));
  run.deadlocks = 0;
  for (int i = 0; i < THREADS; i++) {
    tasks[i] = (uvs_task_t){.data = &gate, .label = label};
    owes(uvs_post(uvs_worker(run.sched, (uint64_t) i), &tasks[i], get_stuck));
  }
  RUN_UNTIL(run.deadlocks > 0 || run.shortfalls > 0);
  REQUIRE_OK(uvs_metrics_set_sink(run.sched, NULL, NULL));
  latch_open(&gate);
  collect();
}

static int die(uvs_task_t* task) {
  (void) task;
  thread_exit();
}

static void on_died(uvs_task_t* task, int status) {
  REQUIRE_EQ(status, UV_ESRCH);
  on_done(task, 0);
}

static void kill_threads(void) {
  uvs_task_t tasks[THREADS] = {0};

  for (int i = 0; i < THREADS; i++)
    owes(uvs_submit(
        uvs_worker(run.sched, (uint64_t) i), &tasks[i], die, on_died));
  use_executor(run.pool);
}

static void close_scheduler(int setup) {
  uvs_task_t timer = {0};
  uvs_stats_t stats;

  owes(uvs_schedule(run.pool, &timer, nothing, on_cancelled, UVS_FOREVER));
  uvs_sched_retain(run.sched);
  if (setup == OWN_HOST) {
    int err;

    RUN_UNTIL((err = uvs_sched_destroy(run.sched, UVS_FOREVER)) != UV_EBUSY);
    REQUIRE_OK(err);
  } else {
    REQUIRE(owes(uvs_sched_close(run.sched, UVS_FOREVER, on_closed, NULL)));
  }
  collect();

  uvs_sched_stats(run.sched, &stats);
  REQUIRE_EQ(stats.enqueued, stats.executed + stats.cancelled);
  uvs_sched_release(run.sched);
}

static uvs_options_t options_for(int setup) {
  uvs_options_t options = {.host = fx.loop,
                           .flags = UVS_BLOCKING | UVS_TIMINGS,
                           .threads = THREADS,
                           .watchdog_interval_ms = 1,
                           .task_timeout_ms = 1,
                           .deadlock_confirm_ticks = 1,
                           .on_event = on_event};

  if (setup == ELASTIC_THREADS) {
    options.flags |= UVS_LAZY_START | UVS_CORE_TIMEOUT;
    options.max_threads = THREADS + 1;
    options.keep_alive_ms = 1;
  } else if (setup == OWN_HOST) {
    options.flags |= UVS_OWN_HOST;
    options.host = NULL;
  }
  return options;
}

int scenario_run(int setup, int shortage) {
  uvs_options_t options = options_for(setup);

  run.shortage = shortage;
  run.shortfalls = 0;
  if (!succeeds(uvs_sched_create(&run.sched, &options)))
    return run.shortfalls;

  run.pool = uvs_pool(run.sched);
  run.worker = uvs_worker(run.sched, 0);
  use_executors();
  queue_work();
  use_futures();
  compose_futures();
  use_service(run.pool);
  use_service(NULL);
  move_stream();
  read_metrics();
  raise_the_alarm();
  kill_threads();
  close_scheduler(setup);
  return run.shortfalls;
}
