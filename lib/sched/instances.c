#include "sched/instances.h"

#include <string.h>

#include "base/alloc.h"

enum { MANY_INSTANCES = 5 };

static struct {
  uint32_t generation;
  uvs__list_t oldest_first;
  uvs__hash_t by_name_and_ordinal;
  int unshared;
} instances;

static uvs_sched_t* instance_at(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs_sched_t, instance.link);
}

static void remove_instance(uvs_sched_t* sched) {
  uvs__list_remove(&instances.oldest_first, &sched->instance.link);
  uvs__hash_remove(&instances.by_name_and_ordinal, &sched->instance.entry);
  instances.unshared -= !sched->shared;
}

/* A forked child starts with none. */
static void lock_instances(void) {
  uvs__registry_lock();
  while (instances.generation != uvs__process_generation &&
         !uvs__list_empty(&instances.oldest_first))
    remove_instance(instance_at(instances.oldest_first.head));
  instances.generation = uvs__process_generation;
}

static uint64_t hash_of_instance(const char* name, int32_t ordinal) {
  return uvs__hash_number(uvs__hash_text(0, name), (uint64_t) ordinal);
}

static bool ordinal_is_taken(const char* name, int32_t ordinal) {
  uint64_t hash = hash_of_instance(name, ordinal);
  uvs__hash_entry_t* entry = NULL;

  while ((entry = uvs__hash_find(
              &instances.by_name_and_ordinal, hash, entry)) != NULL) {
    const uvs_sched_t* other =
        UVS__CONTAINER_OF(entry, uvs_sched_t, instance.entry);

    if (other->instance.ordinal == ordinal && strcmp(other->name, name) == 0)
      return true;
  }
  return false;
}

/* 0 if that is free, or else one that follows a taken one, by bisection. */
static int32_t free_ordinal(const char* name) {
  int32_t taken = -1;
  int32_t vacant = 0;

  for (; ordinal_is_taken(name, vacant); vacant = 2 * vacant + 1)
    taken = vacant;

  while (vacant - taken > 1) {
    int32_t middle = taken + (vacant - taken) / 2;

    if (ordinal_is_taken(name, middle))
      taken = middle;
    else
      vacant = middle;
  }
  return vacant;
}

void uvs__instances_add(uvs_sched_t* sched) {
  uvs_event_t event = {
      .kind = UVS_EVENT_MANY_INSTANCES, .level = UVS_LEVEL_WARN, .thread = -1};
  uvs__instance_t* instance = &sched->instance;
  int count;

  lock_instances();
  instance->ordinal = free_ordinal(sched->name);
  uvs__list_append(&instances.oldest_first, &instance->link);
  uvs__hash_add(&instances.by_name_and_ordinal,
                &instance->entry,
                hash_of_instance(sched->name, instance->ordinal));
  instances.unshared += !sched->shared;
  count = instances.unshared;
  uvs__registry_unlock();

  if (count >= MANY_INSTANCES && !sched->shared)
    uvs__report(&uvs__engine_of(sched)->config.reporter,
                event,
                "this process has %d schedulers, each with threads of its own; "
                "share one, which any thread and loop may submit to",
                count);
}

void uvs__instances_remove(uvs_sched_t* sched) {
  lock_instances();
  if (uvs__linked(&sched->instance.link))
    remove_instance(sched);
  uvs__registry_unlock();
}

static void add_to_list(uvs__sched_list_t* list, uvs_sched_t* sched) {
  if (uvs__engine_inherited(uvs__engine_of(sched)))
    return;

  uvs__retain(&uvs__engine_of(sched)->refs);
  list->scheds[list->count++] = sched;
}

int uvs__instances_list(uvs__sched_list_t* list, uvs_sched_t* only) {
  size_t most;

  lock_instances();
  most = only != NULL ? 1 : instances.by_name_and_ordinal.count + 1;
  *list =
      (uvs__sched_list_t){.scheds = uvs__calloc(most, sizeof(uvs_sched_t*))};
  if (list->scheds != NULL && only != NULL) {
    add_to_list(list, only);
  } else if (list->scheds != NULL) {
    UVS__LIST_FOREACH (link, &instances.oldest_first)
      add_to_list(list, instance_at(link));
  }
  uvs__registry_unlock();
  return list->scheds != NULL ? 0 : UV_ENOMEM;
}

void uvs__sched_list_free(uvs__sched_list_t* list) {
  for (size_t i = 0; i < list->count; i++)
    uvs__release(&uvs__engine_of(list->scheds[i])->refs);
  uvs__free(list->scheds);
}
