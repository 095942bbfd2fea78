/* What a node tells its program: events, metrics and failed futures. */
#ifndef UVS_REDIS_REPORT_H
#define UVS_REDIS_REPORT_H

#include "redis/client/error.h"
#include "uvsched/metrics.h"
#include "uvsched/redis.h"

typedef enum {
  UVS__REDIS_SUCCEEDED,
  UVS__REDIS_CLAIMED,
  UVS__REDIS_RETRIED,
  UVS__REDIS_DEAD_LETTERED,
  UVS__REDIS_IN_FLIGHT,
  UVS__REDIS_CONNECTED,
  UVS__REDIS_METERS
} uvs__redis_meter_t;

typedef struct {
  uvs_meter_t* of[UVS__REDIS_METERS];
} uvs__redis_meters_t;

/* The message begins with the server that the node has, or is trying. */
void uvs__redis_report(const uvs_redis_t* node,
                       const char* label,
                       const char* format,
                       ...) UVS__PRINTF(3, 4);
/* For when there is no node yet. */
void uvs__redis_report_bad_options(const uvs_sched_t* sched,
                                   const uvs_redis_options_t* options,
                                   const char* problem);

/* Settles with a copy of the text as the value. */
void uvs__redis_settle(uvs_promise_t* promise, int status, const char* text);
/* The same with the text of an error, escaped as in an event. */
void uvs__redis_settle_escaped(uvs_promise_t* promise,
                               int status,
                               const char* text);

/* A node that runs no jobs has none. Destroy them after an error too. */
int uvs__redis_meters_create(uvs_redis_t* node);
void uvs__redis_meters_destroy(uvs_redis_t* node);

#endif
