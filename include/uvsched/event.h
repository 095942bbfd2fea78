/* Events: what a scheduler tells its operator. */
#ifndef UVSCHED_EVENT_H
#define UVSCHED_EVENT_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  UVS_EVENT_MANY_INSTANCES,
  UVS_EVENT_MANY_THREADS,
  UVS_EVENT_QUEUE_FULL,
  UVS_EVENT_SLOW_TASK,
  UVS_EVENT_DEADLOCK_SUSPECTED,
  UVS_EVENT_THREAD_RESTARTED,
  UVS_EVENT_THREAD_DEGRADED,
  UVS_EVENT_HOST_STALLED,
  UVS_EVENT_STRAGGLER,
  UVS_EVENT_LEAKED_HANDLE,
  UVS_EVENT_REDIS, /* see uvsched/redis.h */
  /* The system refused a thread; those that exist carry on. */
  UVS_EVENT_THREAD_NOT_ADDED,
  /* Why the options of a scheduler, or of a service on one, were refused. */
  UVS_EVENT_BAD_OPTION /* more may follow */
};

enum { UVS_LEVEL_WARN, UVS_LEVEL_ERROR };

/* Valid during the callback only. */
typedef struct {
  int32_t kind;
  int32_t level;
  const char* sched_name;
  int32_t thread;    /* index, or -1 */
  const char* label; /* of the task concerned, or NULL */
  uint64_t elapsed_us;
  /* One line, ready to log. It has "\xNN" for each malformed or control
   * byte, and two backslashes for one. */
  const char* message;
} uvs_event_t;

/* Called on whichever thread noticed, with no lock held. */
typedef void (*uvs_event_cb)(const uvs_event_t* event, void* data);

/* An event callback that writes one line to standard error. */
UVS_EXTERN void uvs_log_stderr(const uvs_event_t* event, void* data);

#ifdef __cplusplus
}
#endif

#endif
