/* What the C++ tests share. Those of C use <stdatomic.h>, which C++ lacks. */
#ifndef TEST_CXX_SUPPORT_HPP
#define TEST_CXX_SUPPORT_HPP

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <string>
#include <uvsched.hpp>
#include <vector>

extern "C" {
#include "support/system.h"
}

using namespace std::chrono_literals;

/* Any thread. The test's own timeout ends a wait that never does. */
class latch {
 public:
  void open() {
    open_ = true;
  }
  bool is_open() const {
    return open_;
  }
  void wait() const {
    while (!open_)
      uv_sleep(1);
  }

 private:
  std::atomic<bool> open_{false};
};

/* Counts its copies, to show when a function or a frame is destroyed. */
struct tracked {
  static inline std::atomic<int> alive{0};

  tracked() noexcept {
    alive++;
  }
  tracked(const tracked&) noexcept : tracked() {}
  ~tracked() {
    alive--;
  }
};

inline void run_loop() {
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

/* Runs the host loop until `result` has settled. */
template <class T>
void settle(const uvs::future<T>& result) {
  while (!result.ready()) {
    if (uv_run(uv_default_loop(), UV_RUN_NOWAIT) == 0)
      uv_sleep(1);
  }
}

template <class T>
T result_of(uvs::future<T> result) {
  settle(result);
  return result.get();
}

/* The status of the uvs::error that `statement` throws, or 0. */
#define ERROR_OF(...)                     \
  [&] {                                   \
    try {                                 \
      static_cast<void>(__VA_ARGS__);     \
    } catch (const uvs::error& failure) { \
      return failure.status();            \
    }                                     \
    return 0;                             \
  }()

/* An exception of the user's, which must arrive with its type and contents. */
struct oops {
  int number;
};

template <class T>
int oops_of(uvs::future<T> result) {
  try {
    result_of(std::move(result));
  } catch (const oops& thrown) {
    return thrown.number;
  }
  return 0;
}

inline uvs::future<int> give(uvs::executor where, int number) {
  return uvs::run(where, [number] { return number; });
}

inline uvs::future<int> throw_on(uvs::executor where, int number) {
  return uvs::run(where, [number]() -> int { throw oops{number}; });
}

/* Returns once it runs. It ends, with a success, when it is asked to. */
inline uvs::future<int> until_cancelled(uvs::executor where) {
  latch started;
  auto result = uvs::run(where, [&started] {
    started.open();
    while (!uvs::cancelled())
      uv_sleep(1);
    return -1;
  });

  started.wait();
  return result;
}

/* A scheduler on the default loop. Nothing may be left of it at the end. */
struct fixture {
  explicit fixture(int threads = 2, int queue_capacity = 0, uint32_t flags = 0)
      : sched(uvs::scheduler_options{"test",
                                     nullptr,
                                     UVS_BLOCKING | flags,
                                     threads,
                                     0,
                                     queue_capacity}),
        pool(sched.pool()) {}

  void close(uvs::duration grace) {
    closing = true;
    sched.close(grace, [this](int status) { close_status = status; });
  }

  ~fixture() { // NOLINT(bugprone-exception-escape): that fails the test
    if (!closing)
      close(uvs::forever);
    run_loop();
    REQUIRE_OK(close_status);
    REQUIRE_EQ(tracked::alive, 0);
  }

  uvs::scheduler sched;
  uvs::executor pool;
  bool closing = false;
  int close_status = 1;
};

#endif
