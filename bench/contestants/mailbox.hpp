/* A mutex, a list and a uv_async: the usual way to hand work to a loop. */
#pragma once

#include <uvsched.h>

#include <mutex>
#include <utility>

#include "harness/measure.hpp"

struct Node {
  Node* next;
  void (*run)(Node*);
  char padding[sizeof(uvs_task_t) - 2 * sizeof(void*)];
};

class alignas(kCacheLine) Mailbox {
 public:
  void open(uv_loop_t* loop) {
    async_.data = this;
    check(uv_async_init(loop, &async_, [](uv_async_t* async) {
      static_cast<Mailbox*>(async->data)->drain();
    }));
  }

  void send(Node* node, void (*run)(Node*)) {
    node->next = nullptr;
    node->run = run;
    mutex_.lock();
    bool was_empty = head_ == nullptr;
    *std::exchange(tail_, &node->next) = node;
    mutex_.unlock();
    if (was_empty)
      check(uv_async_send(&async_));
  }

 private:
  void drain() {
    mutex_.lock();
    Node* batch = std::exchange(head_, nullptr);
    tail_ = &head_;
    mutex_.unlock();
    while (batch != nullptr) {
      Node* node = std::exchange(batch, batch->next);
      node->run(node);
    }
  }

  std::mutex mutex_;
  Node* head_ = nullptr;
  Node** tail_ = &head_;
  uv_async_t async_{};
};

/* Makes a contestant of a pool that has only `enqueue<run>(node)`, by sending
 * its answers to the default loop through a mailbox. */
template <class Pool>
class WithReplies : public Pool {
 public:
  using Task = Node;

  explicit WithReplies(int threads) : Pool(threads) {
    host_.open(uv_default_loop());
  }

  template <class Job>
  void post(Job* job) {
    Pool::template enqueue<run<Job>>(job);
  }

  template <class Job>
  void submit(Job* job) {
    Pool::template enqueue<run_and_reply<Job>>(job);
  }

 private:
  template <class Job>
  static void run(Node* node) {
    static_cast<Job*>(node)->run();
  }

  template <class Job>
  static void run_and_reply(Node* node) {
    run<Job>(node);
    host_.send(node, [](Node* ran) { static_cast<Job*>(ran)->done(); });
  }

  static inline Mailbox host_;
};
