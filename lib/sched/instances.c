#include "sched/instances.h"

enum { MANY_INSTANCES = 5 };

static uvs__lock_t instances_lock;
static uvs__list_t instances;
static int unshared_instances;

void uvs__instances_add(uvs_sched_t* sched) {
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_INSTANCES, .level = UVS_LEVEL_WARN, .thread = -1};
  int count;

  uvs__lock(&instances_lock);
  uvs__list_append(&instances, &sched->instance);
  unshared_instances += !sched->shared;
  count = unshared_instances;
  uvs__unlock(&instances_lock);

  if (count >= MANY_INSTANCES)
    uvs__report(&sched->crew.reporter,
                event,
                "this process has %d schedulers, each with threads of its own; "
                "share one, or use uvs_shared_acquire()",
                count);
}

void uvs__instances_remove(uvs_sched_t* sched) {
  uvs__lock(&instances_lock);
  if (uvs__linked(&sched->instance)) {
    uvs__list_remove(&instances, &sched->instance);
    unshared_instances -= !sched->shared;
  }
  uvs__unlock(&instances_lock);
}
