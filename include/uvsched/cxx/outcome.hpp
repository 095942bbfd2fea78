/* How a result or an exception travels in a C future.
 *
 * After a success, the future's value is a T on the heap, or NULL for void.
 * After a failure, it is a std::exception_ptr on the heap, or NULL if the
 * failure is the C library's own, such as a cancel. */
#ifndef UVSCHED_CXX_OUTCOME_HPP
#define UVSCHED_CXX_OUTCOME_HPP

#include <exception>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/error.hpp"

namespace uvs::detail {

template <class T>
void destroy(void* object) noexcept {
  delete static_cast<T*>(object);
}

/* A status, with the value that goes with it. */
class outcome {
 public:
  explicit outcome(int status = 0) noexcept : status_(status) {}

  template <class T, class... Args>
  static outcome success(Args&&... args) {
    if constexpr (std::is_void_v<T>)
      return outcome();
    else
      return outcome(0, new T(std::forward<Args>(args)...), destroy<T>);
  }

  static outcome failure(std::exception_ptr thrown) noexcept {
    int status = status_of(thrown);

    /* Without memory for the exception, its status alone gets through. */
    return outcome(status,
                   new (std::nothrow) std::exception_ptr(std::move(thrown)),
                   destroy<std::exception_ptr>);
  }

  /* These two are for a `catch (...)`. What has no exception_ptr is
   * pthread_exit() or pthread_cancel() unwinding the stack, which must go on.
   */
  static void pass_on_thread_exit() {
    if (!std::current_exception())
      throw;
  }

  static outcome caught() {
    pass_on_thread_exit();
    return failure(std::current_exception());
  }

  /* From a future's own function, which returns what this returns. */
  int give_to(uvs_future_t* self) noexcept {
    uvs_future_set_value(self, value_.release(), value_.get_deleter());
    return status_;
  }

  int give_to(uvs_promise_t* promise) noexcept {
    return uvs_promise_settle(
        promise, status_, value_.release(), value_.get_deleter());
  }

  /* The other way: from a future that has settled. */
  template <class T>
  static T take(uvs_future_t* future) {
    int status = uvs_future_status(future);

    if (status < 0) {
      if (auto thrown = take_value<std::exception_ptr>(future))
        std::rethrow_exception(std::move(*thrown));
      throw error(status);
    }

    if constexpr (!std::is_void_v<T>) {
      if (auto result = take_value<T>(future))
        return std::move(*result);
      throw error(UV_EALREADY, "the future's result has been taken");
    }
  }

 private:
  outcome(int status, void* value, uvs_free_cb free_cb) noexcept
      : status_(status), value_(value, free_cb) {}

  static int status_of(const std::exception_ptr& thrown) noexcept {
    try {
      std::rethrow_exception(thrown);
    } catch (const error& failure) {
      return failure.status() < 0 ? failure.status() : UV_UNKNOWN;
    } catch (const std::bad_alloc&) {
      return UV_ENOMEM;
    } catch (...) {
      return UV_UNKNOWN;
    }
  }

  template <class T>
  static std::unique_ptr<T> take_value(uvs_future_t* future) noexcept {
    return std::unique_ptr<T>(static_cast<T*>(uvs_future_take(future)));
  }

  int status_;
  std::unique_ptr<void, uvs_free_cb> value_{nullptr, nullptr};
};

} // namespace uvs::detail

#endif
