/* More threads than the process may use CPUs is a warning. Only more than the
 * machine has is an error. */
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"
#include "support/interpose.h"

enum { BY_QUOTA, BY_AFFINITY, LIMITS = BY_AFFINITY + HAS_AFFINITY };

static unsigned quota;

/* From libuv 1.49, this is where a container's quota shows. */
INTERPOSE(uv_available_parallelism);
unsigned interposed_uv_available_parallelism(void) {
  return quota != 0 ? quota : REAL(uv_available_parallelism)();
}

static long machine_cpus(void) {
#if HAS_POSIX
  return sysconf(_SC_NPROCESSORS_ONLN);
#else
  return (long) GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
#endif
}

static void limit_to_one_cpu(int how) {
  if (how == BY_QUOTA)
    quota = 1;
  else
    pin_to_one_cpu();
  REQUIRE_EQ(uv_available_parallelism(), 1);
}

static int create(int as_maximum, long count, uint32_t flags) {
  uvs_options_t options = {.flags = flags | UVS_LAZY_START,
                           .threads = as_maximum ? 1 : (int32_t) count,
                           .max_threads = as_maximum ? (int32_t) count : 0,
                           .on_event = record_event};
  uvs_sched_t* sched;
  int err;

  fixture_start_loop();
  options.host = fx.loop;
  err = uvs_sched_create(&sched, &options);
  if (err == 0) {
    REQUIRE_EQ(uvs_sched_threads(sched, NULL, 0), count);
    fx.sched = sched;
  }
  fixture_finish();
  return err;
}

TEST_EACH(as_many_as_the_machine_has_start_with_a_warning, (2 * LIMITS)) {
  const long cpus = machine_cpus();

  limit_to_one_cpu(_i / 2);
  REQUIRE_OK(create(_i % 2, cpus, 0));
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).level, UVS_LEVEL_WARN);
  REQUIRE_EQ(recorded(UVS_EVENT_BAD_OPTION).count, 0);
}

TEST_EACH(more_are_refused_with_the_remedy, 2) {
  const long count = machine_cpus() + 1;
  recorded_event_t event;
  char value[24];

  REQUIRE_EQ(create(_i, count, 0), UV_EINVAL);
  event = recorded(UVS_EVENT_BAD_OPTION);
  snprintf(value, sizeof(value), "%ld", count);
  REQUIRE_EQ(event.count, 1);
  REQUIRE(strstr(event.message, _i ? "max_threads" : "threads") != NULL);
  REQUIRE(strstr(event.message, value) != NULL);
  REQUIRE(strstr(event.message, "UVS_BLOCKING") != NULL);
}

TEST_EACH(threads_that_block_are_neither_warned_of_nor_refused, LIMITS) {
  const long count = machine_cpus() + 1;

  limit_to_one_cpu(_i);
  REQUIRE_OK(create(0, count, UVS_BLOCKING));
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, 0);
}

SKIP(the_same_by_affinity, HAS_AFFINITY)
