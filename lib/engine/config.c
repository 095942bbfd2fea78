#include "engine/config.h"

#include <inttypes.h>

#include "base/monitor.h"
#include "base/time.h"
#include "engine/option.h"
#include "os/system.h"

enum {
  ALL_FLAGS = UVS_BLOCKING | UVS_OWN_HOST | UVS_LAZY_START | UVS_CORE_TIMEOUT |
              UVS_GROW_WHEN_FULL | UVS_TIMINGS | UVS_FINISH_DELAYED |
              UVS_INHERIT_SIGNALS | UVS_DRAIN | UVS_MANUAL_CLOCK |
              UVS_COARSE_TIMERS
};

/* The most threads that the user asked for; 0 if left to the default. */
static int32_t threads_asked(const uvs_options_t* given) {
  return given->max_threads > given->threads ? given->max_threads
                                             : given->threads;
}

static bool resolve_numbers(uvs__config_t* config) {
  const uint32_t* wait = uvs__default_max_wait.ms;
  uvs_options_t* options = &config->options;
  const uvs__number_option_t numbers[] = {
      {UVS__OPTION(options, threads), 0, UVS__MOST_THREADS, 0},
      {UVS__OPTION(options, max_threads), 0, UVS__MOST_THREADS, 0},
      {UVS__OPTION(options, nice), -20, 19, 0},
      {UVS__OPTION(options, keep_alive_ms), UVS_OFF, INT32_MAX, 60000},
      {UVS__OPTION(options, spin_us), UVS_OFF, INT32_MAX, 20},
      {UVS__OPTION(options, queue_capacity), UVS_OFF, INT32_MAX, 65536},
      {UVS__OPTION(options, max_wait_ms.critical),
       UVS_OFF,
       INT32_MAX,
       (int32_t) wait[UVS__LEVEL_CRITICAL]},
      {UVS__OPTION(options, max_wait_ms.high),
       UVS_OFF,
       INT32_MAX,
       (int32_t) wait[UVS__LEVEL_HIGH]},
      {UVS__OPTION(options, max_wait_ms.normal),
       UVS_OFF,
       INT32_MAX,
       (int32_t) wait[UVS__LEVEL_NORMAL]},
      {UVS__OPTION(options, max_wait_ms.low),
       UVS_OFF,
       INT32_MAX,
       (int32_t) wait[UVS__LEVEL_LOW]},
      {UVS__OPTION(options, watchdog_interval_ms), UVS_OFF, INT32_MAX, 5000},
      {UVS__OPTION(options, task_timeout_ms), 0, INT32_MAX, 30000},
      {UVS__OPTION(options, deadlock_confirm_ticks), 0, INT32_MAX, 3},
      {UVS__OPTION(options, host_timeout_ms), UVS_OFF, INT32_MAX, UVS_OFF},
      {UVS__OPTION(options, give_up_ms), UVS_OFF, INT32_MAX, UVS_OFF},
  };

  return uvs__resolve_numbers(
      &config->reporter, numbers, UVS__ARRAY_SIZE(numbers));
}

static bool threads_are_valid(const uvs__config_t* config, unsigned cpus) {
  const uvs_options_t* options = &config->options;
  int32_t asked = threads_asked(options);

  if (options->max_threads != 0 && options->max_threads < options->threads) {
    uvs__report(&config->reporter,
                uvs__bad_option,
                "max_threads is %" PRId32 ", less than threads (%" PRId32
                "); raise it, or use 0 for the same number",
                options->max_threads,
                options->threads);
    return false;
  }

  /* A quota or an affinity mask can change, and is only worth a warning. */
  if ((options->flags & UVS_BLOCKING) || (unsigned) asked <= cpus ||
      (unsigned) asked <= uvs__machine_cpus())
    return true;

  uvs__report(&config->reporter,
              uvs__bad_option,
              "%s is %" PRId32
              ", more than the machine's %u CPUs; use fewer, or set "
              "UVS_BLOCKING if their tasks block",
              asked > options->threads ? "max_threads" : "threads",
              asked,
              uvs__machine_cpus());
  return false;
}

static bool the_rest_is_valid(const uvs__config_t* config) {
  const uvs_options_t* options = &config->options;

  if (options->flags & ~(uint32_t) ALL_FLAGS)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "flags is %#" PRIx32 ", of which %#" PRIx32
                " is unknown; use only the flags of this version's sched.h",
                options->flags,
                options->flags & ~(uint32_t) ALL_FLAGS);
  else if ((options->flags & UVS_OWN_HOST) && options->host != NULL)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "host is %p, but flags has UVS_OWN_HOST; use one or the other",
                (void*) options->host);
  else if ((uint32_t) options->full_policy > UVS_FULL_DISCARD_OLDEST)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "full_policy is %" PRId32 "; use one of UVS_FULL_*",
                options->full_policy);
  else if ((uint32_t) options->restart_policy > UVS_RESTART_NEVER)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "restart_policy is %" PRId32 "; use one of UVS_RESTART_*",
                options->restart_policy);
  else if (options->nice != 0 && !UVS__HAS_NICE)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "nice is %" PRId32
                ", but this system has none for a single thread; use 0",
                options->nice);
  else if (options->stack_size > SIZE_MAX / 2)
    uvs__report(&config->reporter,
                uvs__bad_option,
                "stack_size is %zu; use a size in bytes, or 0 for the default",
                options->stack_size);
  else
    return true;
  return false;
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

static void derive_settings(uvs__config_t* config, unsigned cpus) {
  const uvs_options_t* options = &config->options;

  /* UVS_OFF becomes the endless UINT32_MAX. */
  config->max_wait =
      (uvs__max_wait_t){{(uint32_t) options->max_wait_ms.low,
                         (uint32_t) options->max_wait_ms.normal,
                         (uint32_t) options->max_wait_ms.high,
                         (uint32_t) options->max_wait_ms.critical}};
  config->may_evict = options->on_full != NULL ||
                      options->full_policy == UVS_FULL_DISCARD_OLDEST;
  config->fast_replies = !config->may_evict && !(options->flags & UVS_DRAIN);

  /* A thread that spins must leave a CPU to the one that it waits for. */
  config->most_spinners = (int32_t) (cpus / 2);
  if (cpus > 1 && options->spin_us != UVS_OFF)
    config->spin_ns = (uint64_t) options->spin_us * UVS__US;

  uvs__thread_attributes_init(&config->thread_attributes,
                              options->stack_size,
                              options->flags & UVS_INHERIT_SIGNALS);

  /* Taking the lock makes sure that forks are being counted. */
  uvs__registry_lock();
  config->generation = uvs__process_generation;
  uvs__registry_unlock();
}

int uvs__config_init(uvs__config_t* config,
                     const uvs_options_t* given,
                     int32_t most_unblocked,
                     bool loops_on_demand) {
  unsigned cpus = uv_available_parallelism();
  uvs_options_t* options = &config->options;

  *config =
      (uvs__config_t){.options = given != NULL ? *given : (uvs_options_t){0}};
  if (options->name == NULL)
    options->name = "isolated";
  config->reporter =
      (uvs__reporter_t){options->name, options->on_event, options->data};
  config->most_unblocked = most_unblocked;
  config->loops_on_demand = loops_on_demand;
  config->bound_is_default = options->queue_capacity == 0;

  if (!resolve_numbers(config) || !threads_are_valid(config, cpus) ||
      !uvs__reserved_is_zero(&config->reporter,
                             options->reserved,
                             UVS__ARRAY_SIZE(options->reserved)) ||
      !the_rest_is_valid(config))
    return UV_EINVAL;

  resolve_threads(options, cpus);
  derive_settings(config, cpus);
  return 0;
}

void uvs__config_copy(uvs__config_t* to,
                      const uvs__config_t* from,
                      const char* name) {
  *to = *from;
  to->options.name = name;
  to->reporter.name = name;
}

void uvs__config_warn(const uvs__config_t* config, const uvs_options_t* given) {
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_THREADS, .level = UVS_LEVEL_WARN, .thread = -1};
  unsigned asked = given != NULL ? (unsigned) threads_asked(given) : 0;
  unsigned cpus;

  if (asked == 0 || (given->flags & UVS_BLOCKING))
    return;

  cpus = uv_available_parallelism();
  if (2 * asked > cpus)
    uvs__report(&config->reporter,
                event,
                "%u threads are more than %s %u CPUs that this process may "
                "use, and may crowd out the host loop; use fewer, or set "
                "UVS_BLOCKING if their tasks block",
                asked,
                asked > cpus ? "the" : "half of the",
                cpus);
}
