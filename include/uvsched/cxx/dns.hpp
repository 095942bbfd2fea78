/* Name lookups as futures. What the top of fs.hpp says holds for them too. */
#ifndef UVSCHED_CXX_DNS_HPP
#define UVSCHED_CXX_DNS_HPP

#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "uvsched/cxx/fs.hpp"

namespace uvs {
namespace detail {

struct addrinfo_freer {
  void operator()(addrinfo* list) const noexcept {
    uv_freeaddrinfo(list);
  }
};

} // namespace detail

namespace dns {

/* The first of a list, which `ai_next` links. */
using addresses = std::unique_ptr<addrinfo, detail::addrinfo_freer>;

struct names {
  std::string host;
  std::string service;
};

/* An empty `node` or `service` stands for NULL. */
inline future<addresses> getaddrinfo(executor where,
                                     std::string node,
                                     std::string service = {},
                                     const addrinfo& hints = {}) {
  return run(
      where,
      [host = std::move(node), port = std::move(service), hints] {
        uv_loop_t loop{}; /* a blocking lookup only counts itself in it */
        uv_getaddrinfo_t req{};

        detail::check(
            uv_getaddrinfo(&loop,
                           &req,
                           nullptr,
                           host.empty() ? nullptr : detail::c_string(host),
                           port.empty() ? nullptr : detail::c_string(port),
                           &hints),
            host.c_str());
        return addresses(req.addrinfo);
      },
      {"dns"});
}

/* `address` is of IPv4 or IPv6, and is copied. */
inline future<names> getnameinfo(executor where,
                                 const sockaddr* address,
                                 int flags = 0) {
  sockaddr_storage copy{};

  if (address == nullptr ||
      (address->sa_family != AF_INET && address->sa_family != AF_INET6))
    throw error(UV_EINVAL, "uvs::dns::getnameinfo");
  std::memcpy(&copy,
              address,
              address->sa_family == AF_INET ? sizeof(sockaddr_in)
                                            : sizeof(sockaddr_in6));

  return run(where,
             [copy, flags] {
               uv_loop_t loop{}; /* as above */
               uv_getnameinfo_t req{};

               detail::check(
                   uv_getnameinfo(&loop,
                                  &req,
                                  nullptr,
                                  reinterpret_cast<const sockaddr*>(&copy),
                                  flags),
                   "uvs::dns::getnameinfo");
               return names{req.host, req.service};
             },
             {"dns"});
}

} // namespace dns
} // namespace uvs

#endif
