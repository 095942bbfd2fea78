/* onPool(limit, callback) and onUvsched(limit, callback) count the primes below
 * `limit`: the same work, before and after its move off libuv's pool. */

#include "call.h"

/* ---- Before: on the pool that fs, dns, zlib and crypto share ----------- */

static void pool_work(napi_env env, void* data) {
  call_t* call = data;

  (void) env;
  while (primes_step(&call->primes))
    continue;
}

static void pool_done(napi_env env, napi_status status, void* data) {
  call_t* call = data;

  napi_delete_async_work(env, call->work);
  call_answer(call, status == napi_ok ? 0 : UV_ECANCELED);
}

static napi_value on_pool(napi_env env, napi_callback_info info) {
  call_t* call = call_create(env, info, NULL);
  napi_value name;

  if (call == NULL)
    return NULL;

  napi_create_string_utf8(env, "primes", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(
      env, NULL, name, pool_work, pool_done, call, &call->work);
  napi_queue_async_work(env, call->work);
  return NULL;
}

/* ---- After: on threads of its own -------------------------------------- */

static int task_work(uvs_task_t* task) {
  call_t* call = task->data;

  while (primes_step(&call->primes)) {
    if (uvs_cancelled(task))
      return UV_ECANCELED;
  }
  return 0;
}

static void task_done(uvs_task_t* task, int status) {
  call_answer(task->data, status);
}

static napi_value on_uvsched(napi_env env, napi_callback_info info) {
  void* sched;
  call_t* call = call_create(env, info, &sched);
  int err;

  if (call == NULL)
    return NULL;

  call->task = (uvs_task_t){.data = call, .label = "primes"};
  err = uvs_submit(uvs_pool(sched), &call->task, task_work, task_done);
  if (err != 0)
    call_refuse(call, err);
  return NULL;
}

/* ---- One scheduler for each environment: the main thread or a worker --- */

static void on_closed(void* hook, int status) {
  (void) status;
  napi_remove_async_cleanup_hook(hook);
}

/* Node keeps running the environment's loop until the hook is removed. */
static void on_cleanup(napi_async_cleanup_hook_handle hook, void* sched) {
  uvs_sched_close(sched, 0, on_closed, hook);
}

static void export_function(napi_env env,
                            napi_value exports,
                            const char* name,
                            napi_callback cb,
                            void* data) {
  napi_value function;

  napi_create_function(env, name, NAPI_AUTO_LENGTH, cb, data, &function);
  napi_set_named_property(env, exports, name, function);
}

NAPI_MODULE_INIT() {
  uvs_options_t options = {
      .name = "primes", .flags = UVS_LAZY_START, .on_event = uvs_log_stderr};
  uvs_sched_t* sched;
  int err;

  /* A worker's loop is not the default loop. */
  napi_get_uv_event_loop(env, &options.host);
  err = uvs_sched_create(&sched, &options);
  if (err != 0) {
    napi_throw_error(env, uv_err_name(err), uv_strerror(err));
    return NULL;
  }

  napi_add_async_cleanup_hook(env, on_cleanup, sched, NULL);
  export_function(env, exports, "onPool", on_pool, NULL);
  export_function(env, exports, "onUvsched", on_uvsched, sched);
  return exports;
}
