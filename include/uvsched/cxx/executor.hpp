/* Executors: the places where functions and coroutines run. */
#ifndef UVSCHED_CXX_EXECUTOR_HPP
#define UVSCHED_CXX_EXECUTOR_HPP

#include <memory>

#include "uvsched/cxx/error.hpp"

namespace uvs {

/* A pointer to an executor, which it does not own. */
class executor {
 public:
  executor(uvs_executor_t* handle = nullptr) noexcept : handle_(handle) {}

  uvs_executor_t* native_handle() const noexcept {
    return handle_;
  }
  explicit operator bool() const noexcept {
    return handle_ != nullptr;
  }
  friend bool operator==(executor a, executor b) noexcept {
    return a.handle_ == b.handle_;
  }
  friend bool operator!=(executor a, executor b) noexcept {
    return !(a == b);
  }

 private:
  uvs_executor_t* handle_;
};

/* Owns a serial or limited executor, or an attached loop. Destroying it is
 * uvs_executor_close(): it does not block, and what was accepted still runs. */
class unique_executor {
 public:
  explicit unique_executor(uvs_executor_t* handle = nullptr) noexcept
      : handle_(handle) {}

  operator executor() const& noexcept {
    return handle_.get();
  }
  /* A temporary would be closed before the pointer was used. */
  operator executor() const&& = delete;

  uvs_executor_t* native_handle() const noexcept {
    return handle_.get();
  }
  void close() noexcept {
    handle_.reset();
  }

 private:
  struct closer {
    void operator()(uvs_executor_t* handle) const noexcept {
      uvs_executor_close(handle, nullptr, nullptr);
    }
  };

  std::unique_ptr<uvs_executor_t, closer> handle_;
};

/* uvs_loop_attach(), on the thread that runs `loop`. */
[[nodiscard]] inline unique_executor attach(uv_loop_t* loop) {
  uvs_executor_t* handle;

  detail::check(uvs_loop_attach(&handle, loop), "uvs::attach");
  return unique_executor(handle);
}

inline executor default_pool(uvs_pool_kind_t kind = UVS_POOL_WORK) {
  uvs_executor_t* handle = uvs_default_pool(kind);

  if (handle == nullptr)
    throw error(UV_EAGAIN, "uvs::default_pool");
  return handle;
}

namespace detail {

/* uvs_current() is NULL on a host loop, so each thread lists the schedulers
 * that it hosts, oldest first. scheduler.hpp writes the list. */
struct host_link {
  uvs_executor_t* host = nullptr;
  bool closing = false;
  host_link* next = nullptr;
};

/* As visible as the C library, so that each copy of that has its own. */
UVS__SHARED_VARIABLE inline thread_local host_link* hosts = nullptr;

} // namespace detail

/* Where the caller runs: uvs_current(), or else the host of the oldest
 * uvs::scheduler that this thread hosts, an open one before one that is
 * closing. Empty on any other thread.
 *
 * It is never inlined: clang would take a coroutine to stay on one thread, and
 * reuse the address of the list. */
UVS__NOINLINE inline executor this_executor() noexcept {
  if (uvs_executor_t* current = uvs_current())
    return current;

  for (const detail::host_link* link = detail::hosts; link; link = link->next)
    if (!link->closing)
      return link->host;
  return detail::hosts != nullptr ? detail::hosts->host : nullptr;
}

} // namespace uvs

#endif
