/* The jobs that a node holds, from an entry's arrival until the server has
 * confirmed its outcome. Each is in the list for its stage:
 *
 *   RUNNING -> ENDED -> REPORTED -> freed
 *               |  ^
 *               v  |
 *          DEAD_LETTERING
 *
 * A lost connection takes the REPORTED ones back to ENDED. */
#ifndef UVS_REDIS_JOB_H
#define UVS_REDIS_JOB_H

#include <hiredis.h>

#include "redis/client/list.h"
#include "redis/stream.h"
#include "uvsched/task.h"

typedef enum {
  UVS__REDIS_RUNNING,        /* as a task, or awaiting a future */
  UVS__REDIS_ENDED,          /* the server has yet to be told */
  UVS__REDIS_DEAD_LETTERING, /* its copy is being added */
  UVS__REDIS_REPORTED,       /* the server has yet to answer */
  UVS__REDIS_STAGES
} uvs__redis_stage_t;

typedef enum {
  UVS__REDIS_ACKNOWLEDGE,
  UVS__REDIS_RETRY,
  UVS__REDIS_GIVE_BACK, /* through no fault of its own: the attempt is free */
  UVS__REDIS_MAKE_DEAD_LETTER,
  UVS__REDIS_POSTPONE /* its dead letter could not be stored */
} uvs__redis_outcome_t;

/* One allocation, with the bytes after the fields. */
typedef struct uvs__redis_job_s {
  uvs_redis_job_t view; /* first, so that the user's pointer is ours */
  uvs_task_t task;
  uvs__redis_link_t link;
  struct uvs__redis_job_s* next_in_bucket;
  uvs__redis_stream_t* stream;

  /* The handler's thread has these until the task's `done`. */
  bool started;
  uvs_future_t* awaited;

  bool returned; /* `done` has run */
  bool settled;  /* the continuation of `awaited` has */
  int status;
  uvs__redis_stage_t stage;
  uvs__redis_outcome_t outcome;
  uvs_future_t* dead_letter; /* of the add, while DEAD_LETTERING */
  uvs_redis_field_t fields[];
} uvs__redis_job_t;

typedef struct {
  uvs__redis_list_t in[UVS__REDIS_STAGES];
  size_t running;
  size_t held;                /* in any stage */
  uvs__redis_job_t** buckets; /* of a hash table of them, by id */
  size_t bucket_count;

  int refusal;    /* the executor's error, until it takes a job again */
  bool paused;    /* until the next tick, because a job could not start */
  bool stopped;   /* by a close, or because the executor has shut down */
  bool cancelled; /* by a close that ran out of grace */
} uvs__redis_jobs_t;

int uvs__redis_jobs_init(uvs_redis_t* node);
void uvs__redis_jobs_destroy(uvs_redis_t* node);
void uvs__redis_jobs_tick(uvs_redis_t* node);
void uvs__redis_jobs_stop(uvs_redis_t* node);
void uvs__redis_jobs_cancel(uvs_redis_t* node);

/* How many more the node may take. */
size_t uvs__redis_room(const uvs_redis_t* node);
uvs__redis_job_t* uvs__redis_job_find(const uvs__redis_stream_t* stream,
                                      const char* id);

/* Takes on an entry, [id, [name, value, ...]]. False if memory ran out. */
bool uvs__redis_job_accept(uvs__redis_stream_t* stream,
                           const redisReply* entry,
                           uint32_t attempt);

/* These move a job to the stage that they name. The second takes the future. */
void uvs__redis_job_ended(uvs__redis_job_t* job, uvs__redis_outcome_t outcome);
void uvs__redis_job_dead_lettering(uvs__redis_job_t* job, uvs_future_t* added);
void uvs__redis_job_reported(uvs__redis_job_t* job);
void uvs__redis_job_free(uvs__redis_job_t* job);

#endif
