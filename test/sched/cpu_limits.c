/* More threads than the process may use CPUs is a warning. Only more than the
 * machine has is an error. */
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/fixture.h"

enum { BY_QUOTA, BY_AFFINITY, LIMITS };

static unsigned quota;

/* From libuv 1.49, this is where a container's quota shows. */
unsigned uv_available_parallelism(void) {
  unsigned (*real)(void) = __extension__(unsigned (*)(void))
      dlsym(RTLD_NEXT, "uv_available_parallelism");

  return quota != 0 ? quota : real();
}

static void limit_to_one_cpu(int how) {
  const size_t cpu = (size_t) sched_getcpu();
  cpu_set_t one;

  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  if (how == BY_QUOTA)
    quota = 1;
  else
    REQUIRE_OK(sched_setaffinity(0, sizeof(one), &one));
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
  const long cpus = sysconf(_SC_NPROCESSORS_ONLN);

  limit_to_one_cpu(_i / 2);
  REQUIRE_OK(create(_i % 2, cpus, 0));
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, 1);
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).level, UVS_LEVEL_WARN);
  REQUIRE_EQ(recorded(UVS_EVENT_BAD_OPTION).count, 0);
}

TEST_EACH(more_are_refused_with_the_remedy, 2) {
  const long count = sysconf(_SC_NPROCESSORS_CONF) + 1;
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
  const long count = sysconf(_SC_NPROCESSORS_CONF) + 1;

  limit_to_one_cpu(_i);
  REQUIRE_OK(create(0, count, UVS_BLOCKING));
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, 0);
}
