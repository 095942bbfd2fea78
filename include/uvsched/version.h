/* The version, and the sizes that a language binding needs. Any thread may call
 * anything here. */
#ifndef UVSCHED_VERSION_H
#define UVSCHED_VERSION_H

#include "uvsched/base.h"

/* Of the headers. A program runs with any later library of the same major
 * version. */
#define UVS_VERSION_MAJOR 1
#define UVS_VERSION_MINOR 1
#define UVS_VERSION_PATCH 0

#define UVS_VERSION_HEX \
  ((UVS_VERSION_MAJOR << 16) | (UVS_VERSION_MINOR << 8) | UVS_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library in use: packed as UVS_VERSION_HEX, and as "1.2.3". */
UVS_EXTERN unsigned int uvs_version(void);
UVS_EXTERN const char* uvs_version_string(void);

/* uvs_NAME_size() is sizeof(uvs_NAME_t), for each struct that a caller
 * allocates or gets an array of. */
UVS_EXTERN size_t uvs_task_size(void);
UVS_EXTERN size_t uvs_options_size(void);
UVS_EXTERN size_t uvs_stats_size(void);
UVS_EXTERN size_t uvs_limit_options_size(void);
UVS_EXTERN size_t uvs_future_options_size(void);
UVS_EXTERN size_t uvs_item_size(void);
UVS_EXTERN size_t uvs_service_options_size(void);
UVS_EXTERN size_t uvs_service_stats_size(void);
UVS_EXTERN size_t uvs_metric_size(void);
UVS_EXTERN size_t uvs_meter_options_size(void);
UVS_EXTERN size_t uvs_thread_info_size(void);

#ifdef __cplusplus
}
#endif

#endif
