/* The one file that includes Relacy, which takes a while to compile. */

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "checker/hooks.hpp"
#include "checker/search.hpp"

namespace {

void* scenario;
const char* failure;

struct execution_t : rl::test_suite<execution_t, 1> {
  static constexpr rl::thread_id_t dynamic_thread_count = MODEL_THREADS - 1;

  static void before() {
    exploring = false;
    trace.clear();
    heap.begin();
    memory.begin();
    threads.begin();
  }

  static void thread(unsigned /* index */) {
    model_run(scenario);
    exploring = false;
  }

  static void after() {
    if (!heap.all_freed())
      model_fail("leak");
  }
};

template <typename search_t>
int check(rl::test_params& params) {
  std::ostream nowhere(nullptr);

  params.output_stream = params.progress_stream = &nowhere;
  params.execution_depth_limit = 100000;
  if (rl::run_test<execution_t, search_t>(params, nowhere, false) ==
      rl::test_result_success) {
    printf("passed %" PRIu64 " executions\n", params.stop_iteration);
    return 0;
  }

  trace.print();
  printf(
      "caught in execution %" PRIu64 ": %s\n",
      params.stop_iteration,
      failure != nullptr ? failure : rl::test_result_str(params.test_result));
  return 1;
}

} /* namespace */

void model_explore(bool on) {
  exploring = on;
}

void model_fail(const char* why) {
  trace.add("fails", CALLER, nullptr, 0);
  failure = why;
  rl::ctx().fail_test(why, rl::test_result_user_assert_failed, RL_INFO);
  abort();
}

void model_spawn(void* (*body)(void* arg), void* arg) {
  threads.spawn(body, arg);
}

int model_thread(void) {
  return rl::ctx().current_thread();
}

void model_sleep(const void* key, uint64_t deadline) {
  trace.add("sleeps", CALLER, key, deadline);
  threads.sleep(key, deadline);
}

void model_wake(const void* key) {
  threads.wake(key);
}

void model_wake_one(const void* key) {
  threads.wake_one(key);
}

void model_yield(void) {
  rl::yield(1, RL_INFO);
}

uint64_t model_now(void) {
  return threads.now();
}

void* model_malloc(size_t size) {
  return heap.allocate(size);
}

void* model_calloc(size_t count, size_t size) {
  return heap.allocate(count * size);
}

void* model_realloc(void* /* block */, size_t /* size */) {
  model_fail("realloc is not modelled");
}

void model_free(void* block) {
  trace.add("frees", CALLER, block, 0);
  if (block != nullptr)
    heap.release(block);
}

/* NOLINTNEXTLINE(bugprone-exception-escape) */
int main(int argc, char** argv) {
  unsigned long count = argc == 4 ? strtoul(argv[3], nullptr, 10) : 0;
  rl::test_params params;

  if (count > 0)
    scenario =
        dlsym(RTLD_DEFAULT, ("scenario_" + std::string(argv[1])).c_str());
  if (scenario != nullptr && strcmp(argv[2], "random") == 0) {
    params.iteration_count = count;
    return check<rl::random_scheduler<MODEL_THREADS>>(params);
  }
  if (scenario != nullptr && strcmp(argv[2], "systematic") == 0) {
    params.search_type = rl::sched_bound;
    params.context_bound = unsigned(count);
    return check<systematic_t>(params);
  }

  fprintf(stderr,
          "usage: %s SCENARIO (random EXECUTIONS | systematic SURPRISES)\n",
          argv[0]);
  return 2;
}
