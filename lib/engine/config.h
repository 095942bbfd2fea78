/* What never changes in a scheduler. */
#ifndef UVS_ENGINE_CONFIG_H
#define UVS_ENGINE_CONFIG_H

#include "base/levels.h"
#include "base/report.h"
#include "os/process.h"
#include "os/thread.h"
#include "uvsched/sched.h"

enum {
  UVS__MOST_THREADS = 1024,
  UVS__MOST_JOINS = 2048 /* that wait at one time; each may add a thread */
};

typedef struct {
  uint32_t generation; /* of the process that made it */
  bool may_evict;
  bool fast_replies;     /* see submit/fast_path.h */
  bool bound_is_default; /* the user set no `queue_capacity` */
  /* Core threads, like added ones, open a loop only when a task asks for it. */
  bool loops_on_demand;
  int32_t most_spinners;
  /* If not 0, the pool grows only while fewer threads than this are unblocked.
   * More would just take turns on the CPUs. */
  int32_t most_unblocked;
  uint64_t spin_ns;
  uvs__max_wait_t max_wait;
  uvs_options_t options; /* with the defaults filled in */
  uvs__reporter_t reporter;
  uvs__thread_attributes_t thread_attributes;
} uvs__config_t;

/* On the creating thread. `given` may be NULL. UV_EINVAL: an option is refused,
 * and an event has said why. */
int uvs__config_init(uvs__config_t* config,
                     const uvs_options_t* given,
                     int32_t most_unblocked,
                     bool loops_on_demand);
/* Copies it, with `name` in place of the name that it borrows. */
void uvs__config_copy(uvs__config_t* to,
                      const uvs__config_t* from,
                      const char* name);
/* Raises what is worth a warning in options that were accepted. */
void uvs__config_warn(const uvs__config_t* config, const uvs_options_t* given);

static inline size_t uvs__config_most_slots(const uvs__config_t* config) {
  return (size_t) config->options.max_threads + UVS__MOST_JOINS;
}

/* Whether this is a forked child, which has none of the scheduler's threads,
 * and may have its locks for ever. */
static inline bool uvs__config_inherited(const uvs__config_t* config) {
  return config->generation != uvs__process_generation;
}

#endif
