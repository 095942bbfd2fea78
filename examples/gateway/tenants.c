#include "tenants.h"

#include <stdlib.h>
#include <string.h>

#include "shared/program.h"
#include "store.h"

enum { MOST_WAITING = 1024, GRACE_MS = 10000 };

static struct {
  uvs_sched_t* sched;
  uvs_executor_t* loop;
  uvs_executor_t** executors; /* NULL where a tenant uses the pool */
  char** names;
  int count;
  int timeout_ms;
} tenants;

void tenants_open(char** names, int count, bool limited, int timeout_ms) {
  /* A thread for each tenant. UVS_DRAIN lets a flow go on during the close. */
  const uvs_options_t options = {.name = "gateway",
                                 .flags = UVS_BLOCKING | UVS_DRAIN,
                                 .threads = count,
                                 .on_thread_start = store_open,
                                 .on_thread_stop = store_close,
                                 .on_event = uvs_log_stderr};

  tenants.names = names;
  tenants.count = count;
  tenants.timeout_ms = timeout_ms;
  tenants.executors =
      allocated(calloc((size_t) count, sizeof(uvs_executor_t*)));
  check(uvs_sched_create(&tenants.sched, &options), "start", "the scheduler");
  check(
      uvs_loop_attach(&tenants.loop, uv_default_loop()), "attach", "the loop");

  for (int i = 0; limited && i < count; i++) {
    const uvs_limit_options_t limits = {
        .name = names[i], .concurrency = 1, .queue_capacity = MOST_WAITING};

    check(uvs_limited_create(&tenants.executors[i], tenants.sched, &limits),
          "limit",
          names[i]);
  }
}

bool tenants_assign(request_t* request, const char* name) {
  for (int i = 0; i < tenants.count; i++) {
    if (strcmp(name, tenants.names[i]) != 0)
      continue;

    request->loop = tenants.loop;
    request->tenant = tenants.executors[i] != NULL ? tenants.executors[i]
                                                   : uvs_pool(tenants.sched);
    request->timeout_ms = (uint64_t) tenants.timeout_ms;
    return true;
  }
  return false;
}

/* Only now: a closed executor would refuse the later steps of a flow. */
static void close_executors(void* unused, int status) {
  (void) unused;
  check(status, "close", "the scheduler");
  for (int i = 0; i < tenants.count && tenants.executors[i] != NULL; i++)
    uvs_executor_close(tenants.executors[i], NULL, NULL);
  uvs_executor_close(tenants.loop, NULL, NULL);
  free(tenants.executors);
}

void tenants_close(void) {
  check(uvs_sched_close(tenants.sched, GRACE_MS, close_executors, NULL),
        "close",
        "the scheduler");
}
