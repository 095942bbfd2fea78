/* An executor that runs one job at a time on the pool. While it has jobs, its
 * runner is in the pool or running; each turn of the runner serves one job. */
#ifndef UVS_EXEC_SERIAL_H
#define UVS_EXEC_SERIAL_H

#include "exec/executor.h"
#include "exec/queue.h"
#include "exec/stage.h"

struct uvs__serial_s {
  uvs_executor_t executor;
  uvs__queue_t queue; /* its lock guards the rest; taken before the pool's */
  uvs__ageing_t ageing;
  bool scheduled;  /* the runner is out, and has a hold on the crew */
  bool drained;    /* its last turn, which closes it, is due */
  bool closed;     /* that turn has begun */
  uint8_t yielded; /* the level, as a set, whose first job has begun */
  uvs__job_t runner;
  uvs__link_t sibling; /* in the crew's list */
};

/* For one that is part of something else, and is never closed. */
void uvs__serial_init(uvs__serial_t* serial, uvs__crew_t* crew);
int uvs__serial_create(uvs_executor_t** executor, uvs__crew_t* crew);

/* Queues a job. If it returns true, uvs__pool_notify() must follow. */
bool uvs__serial_put(uvs__serial_t* serial, uvs__job_t* job);

/* Lets the next job of the stage's serial executor run. */
void uvs__serial_end_turn(uvs__stage_t* stage);

#endif
