/* The last steps of the current execution, to show when it fails. */
#ifndef TEST_MODEL_TRACE_HPP
#define TEST_MODEL_TRACE_HPP

#include <cinttypes>
#include <cstdio>

#include "checker/relacy.hpp"

class trace_t {
 public:
  void clear() {
    count = 0;
  }

  void add(const char* what,
           const void* caller,
           const void* address,
           uint64_t value) {
    steps[count++ % KEPT] = {model_thread(), what, caller, address, value};
  }

  /* The first column is for addr2line. */
  void print() const {
    for (size_t i = count > KEPT ? count - KEPT : 0; i < count; i++) {
      const step_t& step = steps[i % KEPT];

      printf("%#" PRIxPTR " thread %d %s %p %#" PRIx64 "\n",
             uintptr_t(step.caller) - 1,
             step.thread,
             step.what,
             step.address,
             step.value);
    }
  }

 private:
  struct step_t {
    int thread;
    const char* what;
    const void* caller;
    const void* address;
    uint64_t value;
  };

  static constexpr size_t KEPT = 512;
  step_t steps[KEPT];
  size_t count;
};

inline trace_t trace;

#endif
