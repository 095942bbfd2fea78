/* libuv's error codes as exceptions. */
#ifndef UVSCHED_CXX_ERROR_HPP
#define UVSCHED_CXX_ERROR_HPP

#include <cerrno>
#include <string>
#include <system_error>

#include "uvsched.h"

namespace uvs {
namespace detail {

/* 0 if the code stands for none. */
inline int errno_of(int status) noexcept {
#ifdef _WIN32
  /* There libuv has numbers of its own. */
#define UVS__ERRNO(name) \
  case UV_E##name:       \
    return E##name;

  /* clang-format off */
  switch (status) {
    UVS__ERRNO(2BIG) UVS__ERRNO(ACCES) UVS__ERRNO(ADDRINUSE)
    UVS__ERRNO(ADDRNOTAVAIL) UVS__ERRNO(AFNOSUPPORT) UVS__ERRNO(AGAIN)
    UVS__ERRNO(ALREADY) UVS__ERRNO(BADF) UVS__ERRNO(BUSY) UVS__ERRNO(CANCELED)
    UVS__ERRNO(CONNABORTED) UVS__ERRNO(CONNREFUSED) UVS__ERRNO(CONNRESET)
    UVS__ERRNO(EXIST) UVS__ERRNO(FAULT) UVS__ERRNO(FBIG) UVS__ERRNO(HOSTUNREACH)
    UVS__ERRNO(ILSEQ) UVS__ERRNO(INTR) UVS__ERRNO(INVAL) UVS__ERRNO(IO)
    UVS__ERRNO(ISCONN) UVS__ERRNO(ISDIR) UVS__ERRNO(LOOP) UVS__ERRNO(MFILE)
    UVS__ERRNO(MLINK) UVS__ERRNO(MSGSIZE) UVS__ERRNO(NAMETOOLONG)
    UVS__ERRNO(NETDOWN) UVS__ERRNO(NETUNREACH) UVS__ERRNO(NFILE)
    UVS__ERRNO(NOBUFS) UVS__ERRNO(NODEV) UVS__ERRNO(NOENT) UVS__ERRNO(NOMEM)
    UVS__ERRNO(NOSPC) UVS__ERRNO(NOSYS) UVS__ERRNO(NOTCONN) UVS__ERRNO(NOTDIR)
    UVS__ERRNO(NOTEMPTY) UVS__ERRNO(NOTSOCK) UVS__ERRNO(NOTSUP)
    UVS__ERRNO(OVERFLOW) UVS__ERRNO(PERM) UVS__ERRNO(PIPE) UVS__ERRNO(PROTO)
    UVS__ERRNO(RANGE) UVS__ERRNO(ROFS) UVS__ERRNO(SPIPE) UVS__ERRNO(SRCH)
    UVS__ERRNO(TIMEDOUT) UVS__ERRNO(XDEV)
    default:
      return 0;
  }
  /* clang-format on */
#undef UVS__ERRNO
#else
  /* libuv's own codes begin with the resolver's, and go down from there. */
  return status < 0 && status > UV_EAI_ADDRFAMILY ? -status : 0;
#endif
}

} // namespace detail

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
      if (int number = detail::errno_of(status))
        return {number, std::generic_category()};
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
