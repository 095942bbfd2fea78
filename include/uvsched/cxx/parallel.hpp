/* A loop whose steps run side by side. */
#ifndef UVSCHED_CXX_PARALLEL_HPP
#define UVSCHED_CXX_PARALLEL_HPP

#include <atomic>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/run.hpp"

namespace uvs {
namespace detail {

template <class F>
class parallel_loop {
 public:
  explicit parallel_loop(F&& fn) : fn_(std::move(fn)) {}

  static int run_range(size_t begin, size_t end, void* arg) {
    auto* loop = static_cast<parallel_loop*>(arg);

    try {
      if constexpr (std::is_invocable_v<const F&, size_t, size_t>) {
        loop->fn_(begin, end);
      } else {
        for (size_t i = begin; i < end; i++)
          loop->fn_(i);
      }
      return 0;
    } catch (...) {
      outcome::pass_on_thread_exit();
      /* Relaxed: it only elects a writer. The future orders the reader. */
      if (!loop->threw_.exchange(true, std::memory_order_relaxed))
        loop->thrown_ = std::current_exception();
      return UV_UNKNOWN;
    }
  }

  /* Once `ranges` has settled. */
  void operator()() {
    if (thrown_)
      std::rethrow_exception(std::exchange(thrown_, nullptr));
    outcome::take<void>(ranges.get());
  }

  future_ref ranges;

 private:
  const F fn_;
  std::atomic<bool> threw_{false};
  std::exception_ptr thrown_;
};

} // namespace detail

/* uvs_parallel_for(), with fn(index) or fn(begin, end). After a cancel or an
 * exception no range is begun. The future settles once the running ones have
 * returned, with the first exception if there was one. */
template <class F>
future<> parallel_for(executor where, size_t count, F fn, size_t grain = 0) {
  auto loop = std::make_unique<detail::parallel_loop<F>>(std::move(fn));
  uvs_future_t* ranges;

  detail::check(uvs_parallel_for(&ranges,
                                 where.native_handle(),
                                 count,
                                 grain,
                                 detail::parallel_loop<F>::run_range,
                                 loop.get()),
                "uvs::parallel_for");
  loop->ranges.reset(ranges);
  return detail::finally(ranges, where, std::move(loop));
}

} // namespace uvs

#endif
