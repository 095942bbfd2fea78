#include "sched/options.h"

#include <inttypes.h>
#include <stdbool.h>

#include "base/levels.h"
#include "exec/crew.h"

enum {
  ALL_FLAGS = UVS_BLOCKING | UVS_OWN_HOST | UVS_LAZY_START | UVS_CORE_TIMEOUT |
              UVS_GROW_WHEN_FULL | UVS_TIMINGS | UVS_FINISH_DELAYED
};

static bool within(int32_t value, int32_t least, int32_t most) {
  return value >= least && value <= most;
}

/* The most threads that the user asked for; 0 if left to the default. */
static int32_t threads_asked(const uvs_options_t* given) {
  return given->max_threads > given->threads ? given->max_threads
                                             : given->threads;
}

static bool threads_are_valid(const uvs_options_t* given, unsigned cpus) {
  if (!within(given->threads, 0, UVS__MOST_THREADS) ||
      !within(given->max_threads, 0, UVS__MOST_THREADS))
    return false;
  if (given->max_threads != 0 && given->max_threads < given->threads)
    return false;
  return (given->flags & UVS_BLOCKING) ||
         (unsigned) threads_asked(given) <= cpus;
}

static bool choices_are_valid(const uvs_options_t* given) {
  for (size_t i = 0; i < sizeof(given->reserved) / sizeof(given->reserved[0]);
       i++) {
    if (given->reserved[i] != NULL)
      return false;
  }

  return (given->flags & ~(uint32_t) ALL_FLAGS) == 0 &&
         !((given->flags & UVS_OWN_HOST) && given->host != NULL) &&
         given->stack_size <= SIZE_MAX / 2 && within(given->nice, -20, 19) &&
         within(given->full_policy, UVS_FULL_BLOCK, UVS_FULL_DISCARD_OLDEST) &&
         within(given->restart_policy, UVS_RESTART_ALWAYS, UVS_RESTART_NEVER);
}

static bool resolve_numbers(uvs_options_t* options) {
  const uint32_t* patience = uvs__default_patience.ms;
  const struct {
    int32_t* value;
    int32_t least;
    int32_t fallback;
  } numbers[] = {
      {&options->keep_alive_ms, UVS_OFF, 60000},
      {&options->spin_us, UVS_OFF, 20},
      {&options->queue_capacity, UVS_OFF, 65536},
      {&options->max_wait_ms.critical,
       UVS_OFF,
       (int32_t) patience[UVS__LEVEL_CRITICAL]},
      {&options->max_wait_ms.high,
       UVS_OFF,
       (int32_t) patience[UVS__LEVEL_HIGH]},
      {&options->max_wait_ms.normal,
       UVS_OFF,
       (int32_t) patience[UVS__LEVEL_NORMAL]},
      {&options->max_wait_ms.low, UVS_OFF, (int32_t) patience[UVS__LEVEL_LOW]},
      {&options->watchdog_interval_ms, UVS_OFF, 5000},
      {&options->task_timeout_ms, 0, 30000},
      {&options->deadlock_confirm_ticks, 0, 3},
      {&options->host_timeout_ms, UVS_OFF, UVS_OFF},
      {&options->give_up_ms, UVS_OFF, UVS_OFF},
  };

  for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
    if (*numbers[i].value < numbers[i].least)
      return false;
    if (*numbers[i].value == 0)
      *numbers[i].value = numbers[i].fallback;
  }
  return true;
}

static void resolve_threads(uvs_options_t* options, unsigned cpus) {
  if (options->threads == 0) {
    options->threads = cpus > 4 ? 4 : (int32_t) cpus;
    if (options->threads < 2)
      options->threads = 2;
    if (options->max_threads != 0 && options->threads > options->max_threads)
      options->threads = options->max_threads;
  }

  if (options->max_threads == 0)
    options->max_threads = options->threads;
}

int uvs__options_resolve(uvs_options_t* options,
                         const uvs_options_t* given,
                         unsigned cpus) {
  *options = given != NULL ? *given : (uvs_options_t){0};
  if (!threads_are_valid(options, cpus) || !choices_are_valid(options) ||
      !resolve_numbers(options))
    return UV_EINVAL;

  resolve_threads(options, cpus);
  if (options->name == NULL)
    options->name = "isolated";
  return 0;
}

void uvs__options_warn(const uvs_options_t* given,
                       unsigned cpus,
                       const uvs__reporter_t* reporter) {
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_THREADS, .level = UVS_LEVEL_WARN, .thread = -1};

  if (given == NULL || (given->flags & UVS_BLOCKING) ||
      2 * (unsigned) threads_asked(given) <= cpus)
    return;

  uvs__report(
      reporter,
      event,
      "%" PRId32
      " threads are more than half of the %u CPUs, and may crowd out the host "
      "loop; use fewer, or set UVS_BLOCKING if their tasks block",
      threads_asked(given),
      cpus);
}
