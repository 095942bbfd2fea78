/* The systematic search, on Relacy's search tree.
 *
 * By default a thread runs until it sleeps or yields, the one that has waited
 * longest goes next, and a load sees the newest store. A surprise is any other
 * choice: a preemption, a thread out of turn, or a stale load. The search tries
 * every execution with at most `context_bound` surprises. Relacy's own bound
 * counts preemptions alone, which leaves too many for a whole scheduler. */
#ifndef TEST_MODEL_SEARCH_HPP
#define TEST_MODEL_SEARCH_HPP

#include <algorithm>
#include <numeric>

#include "checker/relacy.hpp"

inline bool exploring;

class systematic_t : public rl::tree_search_scheduler<
                         systematic_t,
                         rl::tree_search_scheduler_thread_info<MODEL_THREADS>,
                         MODEL_THREADS> {
 public:
  using tree_search_scheduler::tree_search_scheduler;

  rl::thread_id_t iteration_begin_impl() {
    stree_depth_ = 0;
    surprises_left = params_.context_bound;
    slice_left = SLICE;
    std::iota(line, line + MODEL_THREADS, 0);
    return 0;
  }

  unsigned rand_impl(unsigned limit, rl::sched_type type) {
    if (!exploring || surprises_left == 0 || limit == 1)
      return 0;

    unsigned choice = tree_search_scheduler::rand_impl(limit, type);
    surprises_left -= choice != 0;
    return choice;
  }

  rl::thread_id_t schedule_impl(rl::unpark_reason& reason, unsigned yields) {
    rl::thread_id_t current = thread_->index_;
    bool goes_on = yields == 0 && --slice_left > 0 && runnable(current);
    rl::thread_id_t choices[MODEL_THREADS];
    unsigned count = 0;

    if (goes_on)
      choices[count++] = current;
    for (rl::thread_id_t thread : line) {
      if (thread != current && runnable(thread))
        choices[count++] = thread;
    }

    reason = rl::unpark_reason_normal;
    rl::thread_id_t next =
        count > 0 ? choices[rand_impl(count, rl::sched_type_sched)] : current;
    if (next != current || !goes_on)
      send_to_back(current);
    return next;
  }

  double iteration_count_approx() {
    return 1;
  }

 private:
  /* Steps, after which a thread that polls must let the others run. */
  static constexpr int SLICE = 500;

  bool runnable(rl::thread_id_t thread) const {
    return threads_[thread].state_ == rl::thread_state_running;
  }

  void send_to_back(rl::thread_id_t thread) {
    *std::remove(line, line + MODEL_THREADS, thread) = thread;
    slice_left = SLICE;
  }

  rl::thread_id_t line[MODEL_THREADS] = {};
  unsigned surprises_left = 0;
  int slice_left = 0;
};

#endif
