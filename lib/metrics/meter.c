#include "metrics/meter.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/monitor.h"
#include "metrics/prometheus.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define WORD LETTERS "0123456789_"

/* A name in Prometheus, and the name and type of the meters that have it. */
typedef struct {
  uvs__hash_entry_t entry;
  size_t meters;
  int32_t type;
  uvs__family_t exported;
  char name[UVS__LONGEST_NAME + 1];
} meter_family_t;

struct uvs_meter_s {
  _Atomic(int64_t) value; /* relaxed throughout: it guards no other data */
  uvs__refs_t refs;       /* the user's, and one for each snapshot */
  uvs__refs_t* owner;
  uvs__meters_t* list;
  uvs__link_t link;
  uvs__hash_entry_t entry;
  meter_family_t* family;
  uvs_metric_t metric;
  char strings[];
};

/* Under the registry's lock. */
static uvs__hash_t families;
static uvs__hash_t series;

static bool is_name(const char* name, const char* alphabet) {
  return name != NULL && strspn(name, LETTERS) > 0 &&
         name[strspn(name, alphabet)] == '\0' &&
         strlen(name) <= UVS__LONGEST_NAME;
}

static bool label_is_valid(const char* name, const char* value) {
  if (name == NULL)
    return value == NULL;

  /* To Prometheus, a label with no value is no label. */
  return is_name(name, WORD) && !uvs__prometheus_reserves_label(name) &&
         value != NULL && *value != '\0';
}

static bool options_are_valid(const uvs_meter_options_t* options) {
  static const uvs_meter_options_t zero;

  return options != NULL && is_name(options->name, WORD ".") &&
         strncmp(options->name, "scheduler.", strlen("scheduler.")) != 0 &&
         strncmp(options->name, "scheduler_", strlen("scheduler_")) != 0 &&
         strcmp(options->name, "scheduler") != 0 && options->help != NULL &&
         (options->type == UVS_METRIC_COUNTER ||
          options->type == UVS_METRIC_GAUGE) &&
         label_is_valid(options->label_name, options->label_value) &&
         memcmp(options->reserved, zero.reserved, sizeof(zero.reserved)) == 0;
}

static size_t size_of(const char* text) {
  return text != NULL ? strlen(text) + 1 : 0;
}

static const char* copy(char** space, const char* text) {
  char* start = *space;

  *space += size_of(text);
  return text != NULL ? memcpy(start, text, size_of(text)) : NULL;
}

static bool same(const char* a, const char* b) {
  return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static meter_family_t* find_family(const uvs__family_t* exported,
                                   uint64_t hash) {
  uvs__hash_entry_t* entry = NULL;

  while ((entry = uvs__hash_find(&families, hash, entry)) != NULL) {
    meter_family_t* family = UVS__CONTAINER_OF(entry, meter_family_t, entry);

    if (same(family->exported.name, exported->name))
      return family;
  }
  return NULL;
}

static int join_family(uvs_meter_t* meter) {
  const uvs_metric_t* metric = &meter->metric;
  uvs__family_t exported = uvs__prometheus_family(metric);
  uint64_t hash = uvs__hash_text(0, exported.name);
  meter_family_t* family = find_family(&exported, hash);

  if (family == NULL) {
    family = uvs__calloc(1, sizeof(*family));
    if (family == NULL)
      return UV_ENOMEM;

    family->type = metric->type;
    family->exported = exported;
    memcpy(family->name, metric->name, size_of(metric->name));
    uvs__hash_add(&families, &family->entry, hash);
  } else if (!same(family->name, metric->name) ||
             family->type != metric->type) {
    return UV_EEXIST;
  }

  family->meters++;
  meter->family = family;
  return 0;
}

static void leave_family(meter_family_t* family) {
  if (--family->meters > 0)
    return;

  uvs__hash_remove(&families, &family->entry);
  uvs__free(family);
}

static bool same_series(const uvs_meter_t* a, const uvs_meter_t* b) {
  return a->list == b->list && same(a->metric.name, b->metric.name) &&
         same(a->metric.label_name, b->metric.label_name) &&
         same(a->metric.label_value, b->metric.label_value);
}

static int register_meter(uvs_meter_t* meter) {
  uint64_t hash = uvs__hash_number(0, (uintptr_t) meter->list);
  uvs__hash_entry_t* entry = NULL;
  int err;

  hash = uvs__hash_text(hash, meter->metric.name);
  hash = uvs__hash_text(hash, meter->metric.label_name);
  hash = uvs__hash_text(hash, meter->metric.label_value);
  while ((entry = uvs__hash_find(&series, hash, entry)) != NULL) {
    if (same_series(UVS__CONTAINER_OF(entry, uvs_meter_t, entry), meter))
      return UV_EEXIST;
  }

  err = join_family(meter);
  if (err != 0)
    return err;

  uvs__hash_add(&series, &meter->entry, hash);
  uvs__list_append(&meter->list->meters, &meter->link);
  return 0;
}

static void free_meter(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, uvs_meter_t, refs));
}

int uvs__meter_create(uvs_meter_t** result,
                      uvs__meters_t* meters,
                      uvs__refs_t* owner,
                      const uvs_meter_options_t* options) {
  uvs_meter_t* meter;
  char* space;
  int err;

  if (result == NULL || !options_are_valid(options))
    return UV_EINVAL;

  meter = uvs__calloc(
      1,
      sizeof(*meter) + size_of(options->name) + size_of(options->help) +
          size_of(options->label_name) + size_of(options->label_value));
  if (meter == NULL)
    return UV_ENOMEM;

  space = meter->strings;
  meter->metric.name = copy(&space, options->name);
  meter->metric.help = copy(&space, options->help);
  meter->metric.label_name = copy(&space, options->label_name);
  meter->metric.label_value = copy(&space, options->label_value);
  meter->metric.type = options->type;
  meter->owner = owner;
  meter->list = meters;
  uvs__refs_init(&meter->refs, free_meter);

  uvs__registry_lock();
  err = register_meter(meter);
  uvs__registry_unlock();
  if (err != 0) {
    uvs__free(meter);
    return err;
  }

  uvs__retain(owner);
  *result = meter;
  return 0;
}

void uvs_meter_destroy(uvs_meter_t* meter) {
  if (meter == NULL)
    return;

  uvs__registry_lock();
  uvs__list_remove(&meter->list->meters, &meter->link);
  uvs__hash_remove(&series, &meter->entry);
  leave_family(meter->family);
  uvs__registry_unlock();
  uvs__release(meter->owner);
  uvs__release(&meter->refs);
}

void uvs_meter_add(uvs_meter_t* meter, int64_t change) {
  if (meter != NULL)
    atomic_fetch_add_explicit(&meter->value, change, memory_order_relaxed);
}

void uvs_meter_set(uvs_meter_t* meter, int64_t value) {
  if (meter != NULL)
    atomic_store_explicit(&meter->value, value, memory_order_relaxed);
}

void uvs__meters_read(uvs__snapshot_t* snapshot, const uvs__meters_t* meters) {
  uvs__registry_lock();
  UVS__LIST_FOREACH (link, &meters->meters) {
    uvs_meter_t* meter = UVS__CONTAINER_OF(link, uvs_meter_t, link);
    uvs_metric_t metric = meter->metric;

    metric.value = atomic_load_explicit(&meter->value, memory_order_relaxed);
    uvs__snapshot_add(snapshot, metric, &meter->refs);
  }
  uvs__registry_unlock();
}
