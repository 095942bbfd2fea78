/* What a node tells its operator: events and metrics. */
#ifndef UVS_REDIS_REPORT_H
#define UVS_REDIS_REPORT_H

#include "redis/node.h"

void uvs__redis_report(const uvs_sched_t* sched,
                       const uvs_redis_options_t* options,
                       const char* label,
                       const char* format,
                       ...) UVS__REDIS_PRINTF(4, 5);

#define UVS__REDIS_REPORT(node, ...) \
  uvs__redis_report((node)->sched, &(node)->options, __VA_ARGS__)

/* A node that runs no jobs has none. Destroy them after an error too. */
int uvs__redis_meters_create(uvs_redis_t* node);
void uvs__redis_meters_destroy(uvs_redis_t* node);

#endif
