#include "sched/instances.h"

#include <string.h>

#include "base/alloc.h"

enum { MANY_INSTANCES = 5 };

static uvs__lock_t instances_lock;
static uvs__list_t instances;
static int unshared_instances;

static uvs_sched_t* instance_at(uvs__link_t* link) {
  return link != NULL ? UVS__CONTAINER_OF(link, uvs_sched_t, instance) : NULL;
}

static uvs_sched_t* next_instance(uvs_sched_t* sched) {
  return instance_at(uvs__list_next(&instances, &sched->instance));
}

static bool ordinal_is_taken(const char* name, int32_t ordinal) {
  uvs_sched_t* other = instance_at(instances.head);

  while (other != NULL &&
         (other->ordinal != ordinal || strcmp(other->name, name) != 0))
    other = next_instance(other);
  return other != NULL;
}

void uvs__instances_add(uvs_sched_t* sched) {
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_INSTANCES, .level = UVS_LEVEL_WARN, .thread = -1};
  int count;

  uvs__lock(&instances_lock);
  while (ordinal_is_taken(sched->name, sched->ordinal))
    sched->ordinal++;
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

static void enrol(uvs__roll_t* roll, uvs_sched_t* sched) {
  uvs_sched_retain(sched);
  roll->scheds[roll->count++] = sched;
}

int uvs__roll_call(uvs__roll_t* roll, uvs_sched_t* only) {
  size_t most = 1;

  uvs__lock(&instances_lock);
  for (uvs_sched_t* sched = instance_at(instances.head); sched != NULL;
       sched = next_instance(sched))
    most++;

  *roll = (uvs__roll_t){.scheds = uvs__calloc(most, sizeof(uvs_sched_t*))};
  if (roll->scheds != NULL && only != NULL) {
    enrol(roll, only);
  } else if (roll->scheds != NULL) {
    for (uvs_sched_t* sched = instance_at(instances.head); sched != NULL;
         sched = next_instance(sched))
      enrol(roll, sched);
  }
  uvs__unlock(&instances_lock);
  return roll->scheds != NULL ? 0 : UV_ENOMEM;
}

void uvs__roll_dismiss(uvs__roll_t* roll) {
  for (size_t i = 0; i < roll->count; i++)
    uvs_sched_release(roll->scheds[i]);
  uvs__free(roll->scheds);
}
