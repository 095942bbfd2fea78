/* The first way. The script's calls are renamed to these functions, which pass
 * each to its twin with a scheduler of the test's own. */
#include <uvsched.h>

#include "adapt/calls.h"
#include "script.h"

static uvs_sched_t* sched;

static void destroy_scheduler(void) {
  MUST(uvs_sched_destroy(sched, UVS_FOREVER) == 0);
}

static void create_scheduler(void) {
  const uvs_options_t options = {.threads = 1, .flags = UVS_OWN_HOST};

  MUST(uvs_sched_create(&sched, &options) == 0);
  atexit(destroy_scheduler);
}

static uvs_executor_t* own_pool(void) {
  static uv_once_t once = UV_ONCE_INIT;

  uv_once(&once, create_scheduler);
  return uvs_pool(sched);
}

#define UVS__CALL(name, pool, params, ...)      \
  int twin_##name params;                       \
  int twin_##name params {                      \
    return uvs_##name(own_pool(), __VA_ARGS__); \
  }

UVS__ALL_CALLS

int twin_cancel(uv_req_t* req);
int twin_cancel(uv_req_t* req) {
  return uvs_cancel_req(req);
}
