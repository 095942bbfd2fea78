/* Running a function on an executor: now, or after a future. */
#ifndef UVSCHED_CXX_RUN_HPP
#define UVSCHED_CXX_RUN_HPP

#include <algorithm>
#include <memory>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/future.hpp"

namespace uvs {
namespace detail {

/* The T of the future for a function that returns R. */
template <class R>
struct unwrap {
  using type = R;
};
template <class T>
struct unwrap<future<T>> {
  using type = T;
};

template <class F, class... Args>
using returned_by = std::decay_t<std::invoke_result_t<F&, Args...>>;
template <class F, class... Args>
using value_of = typename unwrap<returned_by<F, Args...>>::type;

template <class Job>
uvs_future_options_t options_for(const task_options& options) noexcept {
  uvs_future_options_t all{};

  all.label = options.label;
  all.priority = options.priority;
  all.expire_ms = static_cast<uint32_t>(
      std::min<uint64_t>(options.expire.milliseconds(), UINT32_MAX));
  all.free_arg = destroy<Job>;
  return all;
}

/* A continuation that must not be refused, as it alone may free what `source`
 * still uses. The default pool never closes, so all it can lack is memory, and
 * then to wait is the only safe thing. */
inline uvs_future_t* then_on_default_pool(
    uvs_future_t* source,
    uvs_then_cb cb,
    void* arg,
    const uvs_future_options_t* options = nullptr) noexcept {
  uvs_future_t* next;

  while (uvs_future_then_ex(
      &next, source, uvs_default_pool(UVS_POOL_WORK), cb, arg, options))
    uv_sleep(1);
  return next;
}

/* The next two are for a future's own function, which returns what they do. */
template <class F, class... Args>
int call(uvs_future_t* self, F& fn, Args&&... args);

template <class Body>
int catching(uvs_future_t* self, Body body) {
  try {
    return body();
  } catch (...) {
    return outcome::caught().give_to(self);
  }
}

/* Keeps `job` until `source` has settled, and then has the result of calling
 * it. That is on `where`, unless it is shutting down. */
template <class Job>
future<value_of<Job>> finally(uvs_future_t* source,
                              executor where,
                              std::unique_ptr<Job> job) noexcept {
  uvs_then_cb cb = [](uvs_future_t* self, uvs_future_t*, void* arg) {
    return catching(self, [&] { return call(self, *static_cast<Job*>(arg)); });
  };
  uvs_future_options_t options = options_for<Job>({});
  Job* arg = job.release();
  uvs_future_t* next;

  if (uvs_future_then_ex(
          &next, source, where.native_handle(), cb, arg, &options) != 0)
    next = then_on_default_pool(source, cb, arg, &options);
  return access::make<value_of<Job>>(next);
}

/* A lambda that is a coroutine goes on using its captures after it has returned
 * its future, so it moves in here first. */
template <class F, class T>
struct kept_function {
  F fn;
  future<T> inner;

  T operator()() {
    return inner.get();
  }
};

template <class F, class... Args>
int call(uvs_future_t* self, F& fn, Args&&... args) {
  using T = value_of<F, Args...>;

  if constexpr (std::is_void_v<returned_by<F, Args...>>) {
    fn(std::forward<Args>(args)...);
    return 0;
  } else if constexpr (std::is_same_v<returned_by<F, Args...>, T>) {
    return outcome::success<T>(fn(std::forward<Args>(args)...)).give_to(self);
  } else {
    std::unique_ptr<kept_function<F, T>> kept(
        new kept_function<F, T>{std::move(fn), {}});

    kept->inner = kept->fn(std::forward<Args>(args)...);
    uvs_future_t* inner = kept->inner.native_handle();
    if (inner == nullptr || access::is_plain(kept->inner))
      return uvs_future_forward(self, inner);
    return uvs_future_forward(
        self, finally(inner, this_executor(), std::move(kept)).native_handle());
  }
}

template <class T, class F>
struct continuation {
  future<T> source;
  F fn;

  static constexpr bool takes_value = std::conditional_t<
      std::is_void_v<T>,
      std::is_invocable<F&>,
      std::is_invocable<F&, std::add_rvalue_reference_t<T>>>::value;

  /* Never called: its type is that of the future for `fn`. */
  static auto result() {
    if constexpr (!takes_value)
      return future<value_of<F, future<T>>>();
    else if constexpr (std::is_void_v<T>)
      return future<value_of<F>>();
    else
      return future<value_of<F, T>>();
  }

  int operator()(uvs_future_t* self) {
    if constexpr (!takes_value) {
      return call(self, fn, std::move(source));
    } else if (uvs_future_cancelled(self)) {
      return UV_ECANCELED;
    } else if constexpr (std::is_void_v<T>) {
      source.get();
      return call(self, fn);
    } else {
      return call(self, fn, source.get());
    }
  }
};

} // namespace detail

/* Calls `fn()` on `where`, with the errors of uvs_future_run(). The future has
 * what it returns or throws. It settles only once `fn` is destroyed, also after
 * a cancel. If `fn` returns a future, the one returned here follows that; `fn`
 * may be a coroutine, and its captures last until it ends. */
template <class F>
future<detail::value_of<F>> run(executor where,
                                F fn,
                                const task_options& options = {}) {
  uvs_run_cb cb = [](uvs_future_t* self, void* arg) {
    return detail::catching(
        self, [&] { return detail::call(self, *static_cast<F*>(arg)); });
  };
  uvs_future_options_t all = detail::options_for<F>(options);
  F* job = new F(std::move(fn));
  uvs_future_t* made;

  if (int err =
          uvs_future_run_ex(&made, where.native_handle(), cb, job, &all)) {
    delete job;
    throw error(err, "uvs::run");
  }
  return detail::access::make<detail::value_of<F>>(made);
}

template <class T>
template <class F>
auto future<T>::then(executor where, F fn, const task_options& options) {
  using job_type = detail::continuation<T, F>;
  using U = typename decltype(job_type::result())::value_type;

  uvs_then_cb cb = [](uvs_future_t* self, uvs_future_t*, void* arg) {
    return detail::catching(
        self, [&] { return (*static_cast<job_type*>(arg))(self); });
  };
  uvs_future_options_t all = detail::options_for<job_type>(options);
  /* The job may run, and drop its reference, before the call below returns. */
  detail::future_ref source = valid() ? detail::retain(handle_.get()) : nullptr;
  auto* job = new job_type{std::move(*this), std::move(fn)};
  uvs_future_t* next;

  if (int err = uvs_future_then_ex(
          &next, source.get(), where.native_handle(), cb, job, &all)) {
    *this = std::move(job->source);
    delete job;
    throw error(err, "uvs::future::then");
  }
  return detail::access::make<U>(next);
}

/* uvs_post(): `fn()` always runs, and has no future. As nobody could catch what
 * it throws, that ends the program with std::terminate(). */
template <class F>
void post(executor where, F fn) {
  struct job_type : uvs_task_t {
    F call;
  };
  uvs_post_cb cb = [](uvs_task_t* task) {
    std::unique_ptr<job_type> job(static_cast<job_type*>(task));

    try {
      job->call();
    } catch (...) {
      detail::outcome::pass_on_thread_exit();
      std::terminate();
    }
  };
  auto* job = new job_type{{}, std::move(fn)};

  if (int err = uvs_post(where.native_handle(), job, cb)) {
    delete job;
    throw error(err, "uvs::post");
  }
}

/* In a function or a coroutine: whether it was asked to end. */
inline bool cancelled() noexcept {
  return uvs_current_cancelled() != 0;
}

inline void throw_if_cancelled() {
  if (cancelled())
    throw error(UV_ECANCELED);
}

} // namespace uvs

#endif
