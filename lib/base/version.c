#include "uvsched/version.h"

#include "uvsched/executor.h"
#include "uvsched/future.h"
#include "uvsched/metrics.h"
#include "uvsched/sched.h"
#include "uvsched/service.h"
#include "uvsched/task.h"

#define QUOTED(number) #number
#define DOTTED(major, minor, patch) \
  QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

unsigned int uvs_version(void) {
  return UVS_VERSION_HEX;
}

const char* uvs_version_string(void) {
  return DOTTED(UVS_VERSION_MAJOR, UVS_VERSION_MINOR, UVS_VERSION_PATCH);
}

size_t uvs_task_size(void) {
  return sizeof(uvs_task_t);
}

size_t uvs_options_size(void) {
  return sizeof(uvs_options_t);
}

size_t uvs_stats_size(void) {
  return sizeof(uvs_stats_t);
}

size_t uvs_limit_options_size(void) {
  return sizeof(uvs_limit_options_t);
}

size_t uvs_future_options_size(void) {
  return sizeof(uvs_future_options_t);
}

size_t uvs_item_size(void) {
  return sizeof(uvs_item_t);
}

size_t uvs_service_options_size(void) {
  return sizeof(uvs_service_options_t);
}

size_t uvs_service_stats_size(void) {
  return sizeof(uvs_service_stats_t);
}

size_t uvs_metric_size(void) {
  return sizeof(uvs_metric_t);
}

size_t uvs_meter_options_size(void) {
  return sizeof(uvs_meter_options_t);
}

size_t uvs_thread_info_size(void) {
  return sizeof(uvs_thread_info_t);
}
