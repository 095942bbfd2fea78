/* The names that all the other headers share. */
#ifndef UVSCHED_BASE_H
#define UVSCHED_BASE_H

#include <stddef.h>
#include <stdint.h>
#include <uv.h>

#include "uvsched/compiler.h"

#define UVS_OFF (-1)
#define UVS_FOREVER UINT64_MAX

#ifdef __cplusplus
extern "C" {
#endif

/* M private threads, with a uv_loop each. */
typedef struct uvs_sched_s uvs_sched_t;
/* A place where tasks run. */
typedef struct uvs_executor_s uvs_executor_t;
/* One piece of work. The caller owns its memory. */
typedef struct uvs_task_s uvs_task_t;

typedef void (*uvs_close_cb)(void* arg, int status);

#ifdef __cplusplus
}
#endif

#endif
