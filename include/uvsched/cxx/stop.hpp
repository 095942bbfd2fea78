/* Between a future's cancel and C++20's std::stop_token, in both directions. */
#ifndef UVSCHED_CXX_STOP_HPP
#define UVSCHED_CXX_STOP_HPP

#include <memory>
#include <type_traits>
#include <utility>
#if __has_include(<version>)
#include <version>
#endif

#include "uvsched/cxx/combine.hpp"
#include "uvsched/cxx/run.hpp"

#ifdef __cpp_lib_jthread
#include <stop_token>

namespace uvs {

/* `source`, cancelled if `token` is stopped while the new future exists. */
template <class T>
future<T> cancel_on(std::stop_token token, future<T> source) {
  struct canceller {
    uvs_future_t* handle;

    /* A continuation may drop the last other reference during the cancel. */
    void operator()() const noexcept {
      uvs_future_cancel(detail::retain(handle).get());
    }
  };
  struct watch {
    watch(std::stop_token&& stop, future<T>&& watched)
        : inner(std::move(watched)),
          callback(std::move(stop), canceller{inner.native_handle()}) {}

    future<T> inner;
    std::stop_callback<canceller> callback;
  };

  if (!source.valid())
    throw error(UV_EINVAL, "the future is empty");

  auto held = std::make_unique<watch>(std::move(token), std::move(source));
  uvs_future_t* handle = detail::retain(held->inner.native_handle()).release();
  return detail::access::make<T>(handle,
                                 [kept = std::move(held)](uvs_future_t*) -> T {
                                   return kept->inner.get();
                                 });
}

/* run() for a function that takes a token, which a cancel or a timeout of the
 * future stops; the future then fails even if the function returns a value. An
 * abort of the scheduler does not: that shows only in cancelled(). The token's
 * callbacks run on the default pool for work, as the function may be blocking
 * every thread of its own executor. */
template <class F>
requires(!std::is_invocable_v<F&> && std::is_invocable_v<F&, std::stop_token>)
    future<detail::value_of<F, std::stop_token>> run(
        executor where,
        F fn,
        const task_options& options = {}) {
  using T = detail::value_of<F, std::stop_token>;
  /* A cancel fails a promise at once, which is how we hear of it in time. */
  struct until_destroyed : promise<> {
    until_destroyed() = default;
    until_destroyed(until_destroyed&&) noexcept = default;
    ~until_destroyed() {
      set_value();
    }
  } running;
  future<> ended = running.get_future();
  detail::future_ref cancellable = detail::retain(ended.native_handle());
  std::stop_source stop;

  static_cast<void>(
      ended.then(default_pool(),
                 [stop](const future<>& outcome) mutable {
                   if (outcome.status() == UV_ECANCELED)
                     stop.request_stop();
                 },
                 {.label = "stop_token", .priority = UVS_PRIORITY_CRITICAL}));
  future<T> result = run(
      where,
      [call = std::move(fn),
       token = stop.get_token(),
       held = std::move(running)]() mutable { return call(token); },
      options);

  uvs_future_t* both[] = {result.native_handle(), cancellable.get()};
  uvs_future_t* made;
  detail::check(uvs_future_all(&made, both, 2), "uvs::run");
  return detail::access::make<T>(
      made, [inner = std::move(result)](uvs_future_t* whole) mutable -> T {
        if (inner.status() >= 0)
          detail::check(uvs_future_status(whole), "uvs::run");
        return inner.get();
      });
}

} // namespace uvs

#endif
#endif
