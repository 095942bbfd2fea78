/* Typed futures and promises. */
#ifndef UVSCHED_CXX_FUTURE_HPP
#define UVSCHED_CXX_FUTURE_HPP

#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/duration.hpp"
#include "uvsched/cxx/executor.hpp"
#include "uvsched/cxx/outcome.hpp"

namespace uvs {

/* As in uvs_future_options_t. */
struct task_options {
  const char* label = nullptr; /* a static string */
  int32_t priority = UVS_PRIORITY_NORMAL;
  duration expire = {}; /* at most 49 days; 0: never */
};

namespace detail {

struct future_releaser {
  void operator()(uvs_future_t* handle) const noexcept {
    uvs_future_release(handle);
  }
};
using future_ref = std::unique_ptr<uvs_future_t, future_releaser>;

inline future_ref retain(uvs_future_t* handle) noexcept {
  uvs_future_retain(handle);
  return future_ref(handle);
}

/* Makes the result of a future whose C value is not that result, such as an
 * all(). It runs in get(), so combining futures needs no executor. */
template <class T>
struct reader {
  virtual ~reader() = default;
  virtual T read(uvs_future_t* settled) = 0;
};

struct access;

} // namespace detail

/* The result of work that may not have ended: a T, or an exception. It has one
 * owner, who gets the result once; see shared_future for several. Destroying it
 * neither blocks nor cancels the work. */
template <class T = void>
class [[nodiscard]] future {
  static_assert(!std::is_reference_v<T>, "use std::reference_wrapper");

 public:
  using value_type = T;

  /* Empty, as it also is after a move. Waiting for that throws UV_EINVAL. */
  future() = default;

  bool valid() const noexcept {
    return handle_ != nullptr;
  }

  /* UVS_PENDING, 0, or a negative code. That of an exception is the status of a
   * uvs::error, UV_ENOMEM for std::bad_alloc, and otherwise UV_UNKNOWN. */
  int status() const noexcept {
    return valid() ? uvs_future_status(handle_.get()) : UV_EINVAL;
  }
  bool ready() const noexcept {
    return valid() && status() != UVS_PENDING;
  }

  /* uvs_future_cancel(), from any thread. False if it had settled. */
  bool cancel() const noexcept {
    return uvs_future_cancel(handle_.get()) == 0;
  }

  /* Blocks as uvs_future_join() does, and says whether it has settled. A loop
   * must not block, so there it throws UV_EINVAL unless ready(). */
  bool wait(duration limit = forever) const {
    if (!valid())
      throw error(UV_EINVAL, "the future is empty");
    if (ready())
      return true;

    int err = uvs_future_join(handle_.get(), limit.milliseconds());
    if (err == UV_ETIMEDOUT)
      return false;
    detail::check(err, "cannot block here for a future");
    return true;
  }

  /* wait(), and then moves the result out, or throws what the work threw. A
   * cancel, a timeout and the like throw uvs::error. */
  T get() {
    wait();
    if (reader_ != nullptr)
      return reader_->read(handle_.get());
    return detail::outcome::take<T>(handle_.get());
  }

  /* Calls `fn` on `where` once this has settled, and leaves this empty.
   *
   *   fn(T)          is skipped after a failure or a cancel, which passes on
   *   fn(future<T>)  is called whatever happens, as uvs_future_then() says
   *
   * The new future has what `fn` returns or throws, as with run(). */
  template <class F>
  auto then(executor where, F fn, const task_options& options = {});

  /* For the C API, which may read the status but must leave the value alone. */
  uvs_future_t* native_handle() const noexcept {
    return handle_.get();
  }
  /* The same, with this object's reference. It leaves this empty. */
  uvs_future_t* release() noexcept {
    reader_.reset();
    return handle_.release();
  }

 private:
  friend detail::access;

  /* For a coroutine, which replaces the handle when it first suspends. */
  future(uvs_future_t* handle, detail::future_ref** place) noexcept
      : handle_(handle), of_coroutine_(true) {
    *place = &handle_;
  }

  detail::future_ref handle_;
  std::unique_ptr<detail::reader<T>> reader_;
  bool of_coroutine_ = false;
};

namespace detail {

struct access {
  /* These take over the caller's reference. */
  template <class T>
  static future<T> make(uvs_future_t* handle) noexcept {
    future<T> made;

    made.handle_.reset(handle);
    return made;
  }

  template <class T, class Read>
  static future<T> make(uvs_future_t* handle, Read function) {
    struct holder final : reader<T> {
      explicit holder(Read&& from) : call(std::move(from)) {}
      T read(uvs_future_t* settled) override {
        return call(settled);
      }
      Read call;
    };
    future<T> made = make<T>(handle);

    made.reader_.reset(new holder(std::move(function)));
    return made;
  }

  /* Whether its C future is all that there is to it. */
  template <class T>
  static bool is_plain(const future<T>& of) noexcept {
    return of.reader_ == nullptr && !of.of_coroutine_;
  }

  template <class T>
  static future<T> make_for_coroutine(uvs_future_t* handle,
                                      future_ref** place) noexcept {
    return future<T>(handle, place);
  }
};

} // namespace detail

/* Takes over a reference to a future that C code made. Only its status counts:
 * read a value through native_handle(). */
inline future<> adopt(uvs_future_t* handle) {
  return detail::access::make<void>(handle, [](uvs_future_t* settled) {
    if (uvs_future_status(settled) < 0)
      throw error(uvs_future_status(settled));
  });
}

/* Settles a future from a callback, or from any thread. If it is destroyed
 * first, the future fails with UV_EPIPE. */
template <class T = void>
class promise {
 public:
  promise() {
    uvs_promise_t* handle;
    uvs_future_t* result;

    detail::check(uvs_promise_create(&handle, &result), "uvs::promise");
    handle_.reset(handle);
    future_.reset(result);
  }

  /* Once. */
  future<T> get_future() {
    if (future_ == nullptr)
      throw error(UV_EALREADY, "the promise's future has been taken");
    return detail::access::make<T>(future_.release());
  }

  /* These two are false if the future was cancelled, or had settled. */
  template <class... Args>
  bool set_value(Args&&... args) {
    static_assert(!std::is_void_v<T> || sizeof...(Args) == 0);
    return settle(detail::outcome::success<T>(std::forward<Args>(args)...));
  }
  bool set_exception(std::exception_ptr thrown) {
    if (!thrown)
      throw error(UV_EINVAL, "uvs::promise::set_exception");
    return settle(detail::outcome::failure(std::move(thrown)));
  }

 private:
  struct releaser {
    void operator()(uvs_promise_t* handle) const noexcept {
      uvs_promise_release(handle);
    }
  };

  bool settle(detail::outcome result) noexcept {
    return result.give_to(handle_.get()) == 0;
  }

  std::unique_ptr<uvs_promise_t, releaser> handle_;
  detail::future_ref future_;
};

} // namespace uvs

#endif
