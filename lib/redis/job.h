/* A job is in one of its node's lists: running, then ended, then told. */
#ifndef UVS_REDIS_JOB_H
#define UVS_REDIS_JOB_H

#include "redis/node.h"

typedef enum {
  UVS__REDIS_ACKNOWLEDGE,
  UVS__REDIS_RETRY,
  UVS__REDIS_GIVE_BACK, /* through no fault of its own: the attempt is free */
  UVS__REDIS_BURY
} uvs__redis_outcome_t;

/* One allocation, with the bytes after the fields. */
typedef struct uvs__redis_job_s {
  uvs_redis_job_t view; /* first, so that the user's pointer is ours */
  uvs_task_t task;
  TAILQ_ENTRY(uvs__redis_job_s) link;
  uvs__redis_source_t* source;

  /* The handler's thread has these until the task's `done`. */
  bool started;
  uvs_future_t* awaited;

  bool returned; /* `done` has run */
  bool settled;  /* the continuation of `awaited` has */
  int status;
  uint64_t renewed; /* when the server last heard that it is ours */
  uvs__redis_outcome_t outcome;
  size_t batch; /* how many jobs, from this one on, one XACK is for */
  uvs_redis_field_t fields[];
} uvs__redis_job_t;

/* Take on an entry, [id, [name, value, ...]], that the server has delivered. */
void uvs__redis_job_accept(uvs__redis_source_t* source,
                           const redisReply* entry,
                           uint32_t attempt);
bool uvs__redis_is_entry(const redisReply* entry);

/* How many more jobs the node may take. */
size_t uvs__redis_room(const uvs_redis_t* node);
void uvs__redis_jobs_cancel(uvs_redis_t* node);

#endif
