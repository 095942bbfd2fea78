/* Asio's thread_pool. */
#pragma once

#include <asio/defer.hpp>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

#include "contestants/mailbox.hpp"

class AsioPool {
 public:
  static constexpr const char* kName = "Asio";

  explicit AsioPool(int threads) : pool_(static_cast<size_t>(threads)) {}

  template <void (*run)(Node*)>
  void enqueue(Node* node) {
    asio::post(pool_, [node] { run(node); });
  }

  template <class Job>
  void defer(Job* job) {
    asio::defer(pool_, [job] { job->run(); });
  }

 private:
  asio::thread_pool pool_;
};

using Asio = WithReplies<AsioPool>;
