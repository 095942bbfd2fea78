/* What users write today: M loops with a mailbox each, served in turn. */
#pragma once

#include <thread>

#include "contestants/mailbox.hpp"

class PlainPool {
 public:
  static constexpr const char* kName = "plain";

  explicit PlainPool(int threads) : mailboxes_(static_cast<size_t>(threads)) {
    for (Mailbox& mailbox : mailboxes_) {
      uv_loop_t* loop = uv_loop_new();
      mailbox.open(loop);
      std::thread(uv_run, loop, UV_RUN_DEFAULT).detach();
    }
  }

  template <void (*run)(Node*)>
  void enqueue(Node* node) {
    if (++turn_ == mailboxes_.size())
      turn_ = 0;
    mailboxes_[turn_].send(node, run);
  }

 private:
  std::vector<Mailbox> mailboxes_;
  static inline thread_local size_t turn_ = 0;
};

using Plain = WithReplies<PlainPool>;
