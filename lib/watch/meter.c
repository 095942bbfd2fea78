#include "watch/meter.h"

#include <string.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/lock.h"
#include "watch/prometheus.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define WORD LETTERS "0123456789_"

struct uvs_meter_s {
  _Atomic(int64_t) value; /* relaxed throughout: it guards no other data */
  uvs__refs_t refs;       /* the user's, and one for each reading */
  uvs__refs_t* sched;
  uvs__link_t link;
  uvs_metric_t metric;
  uvs__family_t family;
  char strings[];
};

static uvs__lock_t meters_lock;
static uvs__list_t meters;

static uvs_meter_t* meter_at(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs_meter_t, link);
}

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

static bool clash(const uvs_meter_t* a, const uvs_meter_t* b) {
  if (!same(a->family.name, b->family.name))
    return false;
  if (!same(a->metric.name, b->metric.name) || a->metric.type != b->metric.type)
    return true;
  return a->sched == b->sched &&
         same(a->metric.label_name, b->metric.label_name) &&
         same(a->metric.label_value, b->metric.label_value);
}

static bool enlist_meter(uvs_meter_t* meter) {
  uvs__link_t* link;

  uvs__lock(&meters_lock);
  link = meters.head;
  while (link != NULL && !clash(meter_at(link), meter))
    link = uvs__list_next(&meters, link);
  if (link == NULL)
    uvs__list_append(&meters, &meter->link);
  uvs__unlock(&meters_lock);
  return link == NULL;
}

static void free_meter(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, uvs_meter_t, refs));
}

int uvs__meter_create(uvs_meter_t** result,
                      uvs__refs_t* sched,
                      const uvs_meter_options_t* options) {
  uvs_meter_t* meter;
  char* space;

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
  meter->family = uvs__prometheus_family(&meter->metric);
  meter->sched = sched;
  atomic_init(&meter->refs.count, 1);
  meter->refs.destroy = free_meter;

  if (!enlist_meter(meter)) {
    uvs__free(meter);
    return UV_EEXIST;
  }

  uvs__retain(sched);
  *result = meter;
  return 0;
}

void uvs_meter_destroy(uvs_meter_t* meter) {
  if (meter == NULL)
    return;

  uvs__lock(&meters_lock);
  uvs__list_remove(&meters, &meter->link);
  uvs__unlock(&meters_lock);
  uvs__release(meter->sched);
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

void uvs__meters_read(uvs__readings_t* readings, const uvs__refs_t* sched) {
  uvs__lock(&meters_lock);
  for (uvs__link_t* link = meters.head; link != NULL;
       link = uvs__list_next(&meters, link)) {
    uvs_meter_t* meter = meter_at(link);
    uvs_metric_t metric = meter->metric;

    if (meter->sched != sched)
      continue;
    metric.value = atomic_load_explicit(&meter->value, memory_order_relaxed);
    uvs__readings_add(readings, metric, &meter->refs);
  }
  uvs__unlock(&meters_lock);
}
