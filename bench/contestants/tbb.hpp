/* A oneTBB arena of M workers, with no slot kept for the caller. */
#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "contestants/mailbox.hpp"

class TbbPool {
 public:
  static constexpr const char* kName = "TBB";

  /* TBB's limit counts the main thread, which takes no tasks here. */
  explicit TbbPool(int threads)
      : limit_(tbb::global_control::max_allowed_parallelism,
               static_cast<size_t>(threads) + 1),
        arena_(threads, 0) {}

  template <void (*run)(Node*)>
  void enqueue(Node* node) {
    arena_.enqueue([node] { run(node); });
  }

  template <class Job>
  void defer(Job* job) {
    group_.run([job] { job->run(); });
  }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
  tbb::task_group group_;
};

using Tbb = WithReplies<TbbPool>;
