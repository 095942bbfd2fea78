/* GLib's GThreadPool, with M threads of its own. */
#pragma once

#include <glib.h>

#include "contestants/mailbox.hpp"

class GlibPool {
 public:
  static constexpr const char* kName = "GLib";

  explicit GlibPool(int threads)
      : pool_(g_thread_pool_new(call, nullptr, threads, TRUE, nullptr)) {}

  template <void (*run)(Node*)>
  void enqueue(Node* node) {
    node->run = run;
    g_thread_pool_push(pool_, node, nullptr);
  }

 private:
  static void call(void* item, void* /* data */) {
    Node* node = static_cast<Node*>(item);
    node->run(node);
  }

  GThreadPool* pool_;
};

using Glib = WithReplies<GlibPool>;
