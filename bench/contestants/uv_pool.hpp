/* uv_queue_work, on a global pool of M threads. */
#pragma once

#include <string>

#include "harness/measure.hpp"

class UvPool {
 public:
  using Task = uv_work_t;
  static constexpr const char* kName = "uv_queue_work";

  explicit UvPool(int threads) {
    check(uv_os_setenv("UV_THREADPOOL_SIZE", std::to_string(threads).c_str()));
  }

  template <class Job>
  void post(Job* job, uv_after_work_cb after = nullptr) {
    check(uv_queue_work(own_loop(), job, work<Job>, after));
  }

  template <class Job>
  void submit(Job* job) {
    check(uv_queue_work(host_, job, work<Job>, done<Job>));
  }

  /* A request is its owner's again only when its loop has seen it end. */
  void reclaim() { uv_run(own_loop(), UV_RUN_DEFAULT); }

  template <class Job>
  static void work(Task* task) {
    static_cast<Job*>(task)->run();
  }

  template <class Job>
  static void done(Task* task, int status) {
    check(status);
    static_cast<Job*>(task)->done();
  }

 private:
  /* Only a loop's thread may queue work, so each producer gets a loop. */
  static uv_loop_t* own_loop() {
    static thread_local uv_loop_t* loop = uv_loop_new();
    return loop;
  }

  uv_loop_t* host_ = uv_default_loop();
};
