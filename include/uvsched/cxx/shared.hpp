/* One result for several users. */
#ifndef UVSCHED_CXX_SHARED_HPP
#define UVSCHED_CXX_SHARED_HPP

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "uvsched/cxx/combine.hpp"

namespace uvs {

/* It can be copied, and any thread may use a copy. */
template <class T = void>
class shared_future {
 public:
  explicit shared_future(future<T> source) : state_(std::make_shared<state>()) {
    state_->source = std::move(source);
  }

  /* One user's future, with a copy of the result. A cancel or a timeout fails
   * it at once, and leaves the work and the other users alone. */
  future<T> shield() const {
    uvs_future_t* made;

    detail::check(uvs_future_shield(&made, state_->source.native_handle()),
                  "uvs::shared_future::shield");
    return detail::access::make<T>(
        made, [shared = state_](uvs_future_t* shielded) -> T {
          int status = uvs_future_status(shielded);

          if (status != shared->source.status())
            throw error(status);
          return static_cast<T>(shared->get());
        });
  }

  /* For all of its users. */
  bool cancel() const noexcept {
    return state_->source.cancel();
  }

 private:
  struct state {
    future<T> source;
    std::mutex mutex;
    std::optional<detail::element<T>> result;
    std::exception_ptr thrown;

    const detail::element<T>& get() {
      std::lock_guard<std::mutex> lock(mutex);

      try {
        if (!result && !thrown)
          result.emplace(detail::get_element(source));
      } catch (...) {
        thrown = std::current_exception();
      }
      if (thrown)
        std::rethrow_exception(thrown);
      return *result;
    }
  };

  std::shared_ptr<state> state_;
};

} // namespace uvs

#endif
