/* countPrimes(limit) gives a promise of the number of primes below `limit`,
 * which a coroutine counts on the addon's own threads. */
#include <node_api.h>

#include <atomic>
#include <uvsched.hpp>

namespace {

bool is_prime(size_t number) {
  for (size_t divisor = 2; divisor <= number / divisor; divisor++)
    if (number % divisor == 0)
      return false;
  return number >= 2;
}

uvs::future<uint32_t> count_primes(uvs::executor pool, uint32_t limit) {
  std::atomic<uint32_t> count{0};

  co_await uvs::parallel_for(
      pool, limit, [&](size_t number) { count += is_prime(number); });
  co_return count.load();
}

napi_value string(napi_env env, const char* text) {
  napi_value value = nullptr;

  napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &value);
  return value;
}

/* Closing the callback scope runs the promise's reactions. */
void settle(napi_env env, napi_deferred deferred, uvs::future<uint32_t> count) {
  napi_handle_scope handles;
  napi_async_context context;
  napi_callback_scope scope;
  napi_value value = nullptr;

  napi_open_handle_scope(env, &handles);
  napi_async_init(env, nullptr, string(env, "primes"), &context);
  napi_open_callback_scope(env, nullptr, context, &scope);
  try {
    napi_create_uint32(env, count.get(), &value);
    napi_resolve_deferred(env, deferred, value);
  } catch (const std::exception& failure) {
    napi_create_error(env, nullptr, string(env, failure.what()), &value);
    napi_reject_deferred(env, deferred, value);
  }
  napi_close_callback_scope(env, scope);
  napi_async_destroy(env, context);
  napi_close_handle_scope(env, handles);
}

napi_value on_call(napi_env env, napi_callback_info info) try {
  napi_value argument;
  size_t count = 1;
  void* data;
  double number;
  uint32_t limit;
  napi_deferred deferred;
  napi_value promise;

  napi_get_cb_info(env, info, &count, &argument, nullptr, &data);
  if (napi_get_value_uint32(env, argument, &limit) != napi_ok ||
      napi_get_value_double(env, argument, &number) != napi_ok ||
      number != limit) {
    napi_throw_type_error(env, nullptr, "the limit must be a uint32");
    return nullptr;
  }

  napi_create_promise(env, &deferred, &promise);
  auto* sched = static_cast<uvs::scheduler*>(data);
  auto reply = [env, deferred](uvs::future<uint32_t> result) {
    /* Once the environment is ending, this may run on another thread. */
    if (!uvs::cancelled())
      settle(env, deferred, std::move(result));
  };

  static_cast<void>(
      count_primes(sched->pool(), limit).then(sched->host(), reply));
  return promise;
} catch (const std::exception& failure) {
  napi_throw_error(env, nullptr, failure.what());
  return nullptr;
}

/* Node keeps running the environment's loop until the hook is removed. */
void on_cleanup(napi_async_cleanup_hook_handle hook, void* data) {
  auto* sched = static_cast<uvs::scheduler*>(data);

  sched->close({}, [hook, sched](int) {
    delete sched;
    napi_remove_async_cleanup_hook(hook);
  });
}

} // namespace

NAPI_MODULE_INIT() try {
  uvs::scheduler_options options{.name = "primes", .flags = UVS_LAZY_START};
  napi_value function;

  /* One scheduler for each environment: a worker has a loop of its own. */
  napi_get_uv_event_loop(env, &options.host);
  auto* sched = new uvs::scheduler(options);

  napi_add_async_cleanup_hook(env, on_cleanup, sched, nullptr);
  napi_create_function(env, nullptr, 0, on_call, sched, &function);
  napi_set_named_property(env, exports, "countPrimes", function);
  return exports;
} catch (const std::exception& failure) {
  napi_throw_error(env, nullptr, failure.what());
  return nullptr;
}
