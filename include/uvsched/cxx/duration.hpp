/* From std::chrono to the C API's milliseconds. */
#ifndef UVSCHED_CXX_DURATION_HPP
#define UVSCHED_CXX_DURATION_HPP

#include <chrono>
#include <cmath>

#include "uvsched.h"

namespace uvs {

/* A parameter that takes any std::chrono::duration, rounded up to whole
 * milliseconds. A negative one is 0, and one too long to count is for ever. */
class duration {
 public:
  duration() = default;

  template <class Rep, class Period>
  duration(std::chrono::duration<Rep, Period> time) noexcept {
    /* In floating point, as converting hours::max() would overflow. */
    double ms = std::chrono::duration<double, std::milli>(time).count();

    if (ms >= 0x1p63)
      ms_ = UVS_FOREVER;
    else if (ms > 0)
      ms_ = static_cast<uint64_t>(std::ceil(ms));
  }

  uint64_t milliseconds() const noexcept {
    return ms_;
  }

 private:
  uint64_t ms_ = 0;
};

/* In parentheses, as <windows.h> makes `max` a macro. */
inline constexpr auto forever = (std::chrono::hours::max)();

} // namespace uvs

#endif
