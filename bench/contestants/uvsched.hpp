/* uvsched's pool, on the default loop. */
#pragma once

#include <uvsched.h>

#include "harness/measure.hpp"

class Uvsched {
 public:
  using Task = uvs_task_t;
  static constexpr const char* kName = "uvsched";

  explicit Uvsched(int threads, uvs_options_t options = {}) {
    options.threads = threads;
    check(uvs_sched_create(&sched, &options));
    executor = uvs_pool(sched);
  }

  template <class Job>
  void post(Job* job) {
    check(uvs_post(executor, job, run<Job>));
  }

  template <class Job>
  void submit(Job* job) {
    check(uvs_submit(executor, job, work<Job>, done<Job>));
  }

  uvs_sched_t* sched = nullptr;
  uvs_executor_t* executor = nullptr;

 protected:
  template <class Job>
  static void run(Task* task) {
    static_cast<Job*>(task)->run();
  }

  template <class Job>
  static int work(Task* task) {
    static_cast<Job*>(task)->run();
    return 0;
  }

  template <class Job>
  static void done(Task* task, int status) {
    check(status);
    static_cast<Job*>(task)->done();
  }
};
