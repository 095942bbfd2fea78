#include "redis/report.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "redis/node.h"

enum { MESSAGE_SIZE = 1280 };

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

static void emit(const uvs_sched_t* sched,
                 const uvs_redis_options_t* options,
                 const char* label,
                 const char* message) {
  char escaped[MESSAGE_SIZE * UVS__ESCAPE_SIZE];
  bool passing = strcmp(label, UVS_REDIS_DISCONNECTED) == 0 ||
                 strcmp(label, UVS_REDIS_RECONNECTED) == 0;
  uvs_event_t event = {.kind = UVS_EVENT_REDIS,
                       .level = passing ? UVS_LEVEL_WARN : UVS_LEVEL_ERROR,
                       .sched_name = uvs_sched_name(sched),
                       .thread = -1,
                       .label = label,
                       .message = escaped};

  uvs__escape(escaped, message);
  if (options->on_event != NULL)
    options->on_event(&event, options->data);
}

void uvs__redis_report(const uvs_redis_t* node,
                       const char* label,
                       const char* format,
                       ...) {
  uvs__redis_address_text_t server =
      uvs__redis_address_text(&node->session.server);
  char message[MESSAGE_SIZE];
  size_t used =
      (size_t) snprintf(message, sizeof(message), "redis %s: ", server.text);
  va_list args;

  va_start(args, format);
  vsnprintf(message + used, sizeof(message) - used, format, args);
  va_end(args);
  emit(node->sched, &node->config.options, label, message);
}

void uvs__redis_report_bad_options(const uvs_sched_t* sched,
                                   const uvs_redis_options_t* options,
                                   const char* problem) {
  char message[MESSAGE_SIZE];

  snprintf(message, sizeof(message), "redis: %s", problem);
  emit(sched, options, UVS_REDIS_REFUSED, message);
}

/* The one thing that does not come from uvs_malloc(): programs take these
 * values and pass them to free(), whichever allocator they gave the library. */
void uvs__redis_settle(uvs_promise_t* promise, int status, const char* text) {
  char* value = strdup(text);

  uvs_promise_settle(
      promise, value == NULL && status == 0 ? UV_ENOMEM : status, value, free);
}

void uvs__redis_settle_escaped(uvs_promise_t* promise,
                               int status,
                               const char* text) {
  char escaped[UVS__REDIS_ERROR_SIZE * UVS__ESCAPE_SIZE];

  assert(strlen(text) < UVS__REDIS_ERROR_SIZE);
  uvs__escape(escaped, text);
  uvs__redis_settle(promise, status, escaped);
}

int uvs__redis_meters_create(uvs_redis_t* node) {
  int err = 0;

  if (node->config.options.stream_count == 0)
    return 0;

  for (int i = 0; i < UVS__REDIS_METERS && err == 0; i++) {
    uvs_meter_options_t options = meters[i];

    options.label_name = "node";
    options.label_value = node->config.options.name;
    err = uvs_meter_create(&node->meters.of[i], node->sched, &options);
  }
  return err;
}

void uvs__redis_meters_destroy(uvs_redis_t* node) {
  for (int i = 0; i < UVS__REDIS_METERS; i++)
    uvs_meter_destroy(node->meters.of[i]);
}
