#include "redis/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const uvs_meter_options_t meters[UVS__REDIS_METERS] = {
    [UVS__REDIS_SUCCEEDED] = {.name = "redis.jobs.succeeded",
                              .help = "Jobs that succeeded on this node.",
                              .type = UVS_METRIC_COUNTER},
    [UVS__REDIS_CLAIMED] = {.name = "redis.jobs.claimed",
                            .help = "Jobs taken over from a silent node.",
                            .type = UVS_METRIC_COUNTER},
    [UVS__REDIS_RETRIED] = {.name = "redis.jobs.retried",
                            .help = "Failed attempts that another will follow.",
                            .type = UVS_METRIC_COUNTER},
    [UVS__REDIS_DEAD_LETTERED] = {.name = "redis.jobs.dead_lettered",
                                  .help = "Jobs moved to a dead-letter stream.",
                                  .type = UVS_METRIC_COUNTER},
    [UVS__REDIS_IN_FLIGHT] = {.name = "redis.jobs.in_flight",
                              .help = "Jobs that wait or run on this node.",
                              .type = UVS_METRIC_GAUGE},
    [UVS__REDIS_CONNECTED] = {.name = "redis.connected",
                              .help = "1 while the node is connected.",
                              .type = UVS_METRIC_GAUGE},
};

static size_t name_server(char* text,
                          size_t size,
                          const uvs_redis_options_t* options) {
  if (options->path != NULL)
    return (size_t) snprintf(text, size, "redis %.255s: ", options->path);
  if (options->host != NULL)
    return (size_t) snprintf(
        text, size, "redis %.255s:%d: ", options->host, (int) options->port);
  return (size_t) snprintf(text, size, "redis: ");
}

void uvs__redis_report(const uvs_sched_t* sched,
                       const uvs_redis_options_t* options,
                       const char* label,
                       const char* format,
                       ...) {
  bool passing = strcmp(label, UVS_REDIS_DISCONNECTED) == 0 ||
                 strcmp(label, UVS_REDIS_RECONNECTED) == 0;
  char message[1280];
  uvs_event_t event = {.kind = UVS_EVENT_REDIS,
                       .level = passing ? UVS_LEVEL_WARN : UVS_LEVEL_ERROR,
                       .sched_name = uvs_sched_name(sched),
                       .thread = -1,
                       .label = label,
                       .message = message};
  va_list args;
  size_t used;

  if (options->on_event == NULL)
    return;

  used = name_server(message, sizeof(message), options);
  va_start(args, format);
  vsnprintf(message + used, sizeof(message) - used, format, args);
  va_end(args);
  uvs__redis_mask(message);
  options->on_event(&event, options->data);
}

int uvs__redis_meters_create(uvs_redis_t* node) {
  int err = 0;

  if (node->options.stream_count == 0)
    return 0;

  for (int i = 0; i < UVS__REDIS_METERS && err == 0; i++) {
    uvs_meter_options_t options = meters[i];

    options.label_name = "node";
    options.label_value = node->options.name;
    err = uvs_meter_create(&node->meters[i], node->sched, &options);
  }
  return err;
}

void uvs__redis_meters_destroy(uvs_redis_t* node) {
  for (int i = 0; i < UVS__REDIS_METERS; i++)
    uvs_meter_destroy(node->meters[i]);
}
