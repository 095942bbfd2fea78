#include "watch/sample.h"

#include "base/monitor.h"
#include "executors/loop.h"
#include "os/thread_id.h"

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

static uvs__sample_t read_call(const uvs__runner_t* runner) {
  /* A thread that outruns this many tries is in no run worth naming exactly. */
  enum { TRIES = 3 };
  uvs__sample_t sample = {.state = UVS_THREAD_RUNNING};
  int tries = 0;

  do {
    sample.sequence = uvs__runner_sequence(runner);
    sample.label = uvs__runner_label(runner);
    sample.function = uvs__runner_function(runner);
    sample.context = uvs__runner_context(runner);
  } while (sample.sequence != uvs__runner_sequence(runner) && ++tries < TRIES);
  return sample;
}

static uvs__sample_t take_sample(uvs__thread_t* thread,
                                 const uvs__spent_t* spent) {
  uvs__sample_t sample = read_call(&thread->runner);
  int32_t state = state_of_thread(thread, spent, sample.sequence);

  if (state != UVS_THREAD_RUNNING)
    sample = (uvs__sample_t){.state = state, .sequence = sample.sequence};
  if (state == UVS_THREAD_RUNNING || state == UVS_THREAD_IDLE)
    sample.thread_id = spent->thread_id;
  sample.busy_ns = spent->busy_ns;
  sample.cpu_ns = spent->cpu_ns;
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
                            .cpu_us = sample.cpu_ns / UVS__US,
                            .thread_id = sample.thread_id,
                            .context = sample.context,
                            .function = sample.function};

  if (sample.state == UVS_THREAD_RUNNING) {
    info.running_us = (now - uvs__earlier(since, now)) / UVS__US;
    uvs__thread_system_call(
        sample.thread_id, info.system_call, sizeof(info.system_call));
  }
  return info;
}

uvs__sample_t uvs__sample_last_call(uvs__thread_t* thread) {
  uvs__sample_t sample = read_call(&thread->runner);

  sample.thread_id = uvs__usage_read(&thread->usage).thread_id;
  return sample;
}

/* An executor leaves its binding, under this lock, before it is freed. */
uvs__sample_t uvs__sample_loop(const uvs__binding_t* binding) {
  uvs__sample_t sample = {.state = UVS_THREAD_IDLE};

  uvs__registry_lock();
  UVS__LIST_FOREACH (link, &binding->entries) {
    uvs_executor_t* executor =
        UVS__CONTAINER_OF(link, uvs__binding_entry_t, link)->executor;
    uvs__sample_t call = read_call(&uvs__loop_of(executor)->runner);

    if (call.sequence % 2 == 1)
      sample = call;
  }
  sample.thread_id = binding->thread_id;
  uvs__registry_unlock();
  return sample;
}
