#include "watch/sample.h"

const char uvs__loop_label[] = "(libuv callback)";

static int32_t state_of_thread(const uvs__thread_t* thread,
                               const uvs__spent_t* spent,
                               uint64_t sequence) {
  uvs__slot_state_t state = uvs__slot_state(thread);

  if (state == UVS__SLOT_DEGRADED)
    return UVS_THREAD_DEGRADED;
  if (state == UVS__SLOT_VACANT)
    return UVS_THREAD_VACANT;
  if (spent->died)
    return UVS_THREAD_DEAD;
  return sequence % 2 == 1 && !spent->blocked_in_poll ? UVS_THREAD_RUNNING
                                                      : UVS_THREAD_IDLE;
}

static uvs__sample_t take_sample(uvs__thread_t* thread,
                                 const uvs__spent_t* spent) {
  /* A thread that outruns this many tries is in no run worth naming exactly. */
  enum { TRIES = 3 };
  const uvs__runner_t* runner = &thread->runner;
  uvs__sample_t sample = {.busy_ns = spent->busy_ns, .cpu_ns = spent->cpu_ns};
  int tries = 0;

  do {
    sample.sequence = uvs__runner_sequence(runner);
    sample.label = uvs__runner_label(runner);
  } while (sample.sequence != uvs__runner_sequence(runner) && ++tries < TRIES);

  sample.state = state_of_thread(thread, spent, sample.sequence);
  if (sample.state != UVS_THREAD_RUNNING)
    sample.label = NULL;
  sample.progress = sample.sequence - spent->idle_steps;
  return sample;
}

uvs__sample_t uvs__sample_take(uvs__thread_t* thread) {
  uvs__spent_t spent = uvs__usage_read(&thread->usage);

  return take_sample(thread, &spent);
}

uvs_thread_info_t uvs__sample_describe(uvs__thread_t* thread) {
  uvs__spent_t spent = uvs__usage_read(&thread->usage);
  uvs__sample_t sample = take_sample(thread, &spent);
  uint64_t since =
      uvs__runner_since(&thread->runner) + spent.blocked_in_pass_ns;
  uint64_t now = uvs__now();
  uvs_thread_info_t info = {.index = thread->index,
                            .state = sample.state,
                            .label = sample.label,
                            .busy_us = sample.busy_ns / UVS__US,
                            .cpu_us = sample.cpu_ns / UVS__US};

  if (sample.state == UVS_THREAD_RUNNING)
    info.running_us = (now - uvs__earlier(since, now)) / UVS__US;
  return info;
}
