/* libuv's error codes as exceptions. */
#ifndef UVSCHED_CXX_ERROR_HPP
#define UVSCHED_CXX_ERROR_HPP

#include <string>
#include <system_error>

#include "uvsched.h"

namespace uvs {

/* Its values are the negative UV_E* codes. Those that stand for an errno
 * compare equal to the matching std::errc. */
inline const std::error_category& error_category() noexcept {
  static const struct : std::error_category {
    const char* name() const noexcept override {
      return "libuv";
    }

    std::string message(int status) const override {
      char text[128];
      return uv_strerror_r(status, text, sizeof(text));
    }

    std::error_condition default_error_condition(
        int status) const noexcept override {
      /* libuv's own codes begin with the resolver's, and go down from there. */
      if (status < 0 && status > UV_EAI_ADDRFAMILY)
        return {-status, std::generic_category()};
      return {status, *this};
    }
  } category{};

  return category;
}

class error : public std::system_error {
 public:
  explicit error(int status) : system_error(status, error_category()) {}
  error(int status, const char* what)
      : system_error(status, error_category(), what) {}

  /* Such as UV_ECANCELED. */
  int status() const noexcept {
    return code().value();
  }
};

namespace detail {

inline void check(int status, const char* what) {
  if (status < 0)
    throw error(status, what);
}

} // namespace detail
} // namespace uvs

#endif
