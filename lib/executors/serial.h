/* An executor that runs one job at a time on the pool. While it has jobs, its
 * driver, an internal job, is in the pool or running. Each run of the driver
 * serves one job. */
#ifndef UVS_EXECUTORS_SERIAL_H
#define UVS_EXECUTORS_SERIAL_H

#include "executors/pool.h"

typedef struct {
  uvs_executor_t executor;
  uvs__queue_t queue; /* its lock guards the rest */
  uvs__ageing_t ageing;
  bool scheduled;  /* the driver is out, and has a work reference */
  bool drained;    /* the driver's last run, which closes it, is due */
  bool closed;     /* that run has begun */
  uint8_t yielded; /* the level, as a set, whose first job has begun */
  uvs__job_t driver;
} uvs__serial_t;

/* For one in zeroed memory that is part of something else, and never closes. */
void uvs__serial_init(uvs__serial_t* serial, uvs__engine_t* engine);
int uvs__serial_create(uvs_executor_t** executor, uvs__engine_t* engine);

/* Queues a job. If it returns true, uvs__pool_notify() must follow. */
bool uvs__serial_put(uvs__serial_t* serial, uvs__job_t* job);

/* Moves a queue's free permits to one that the capacity collects from. There
 * are too many serial and limited executors for it to collect from each. */
void uvs__pass_on_permits(uvs__engine_t* engine, uvs__queue_t* locked);

#endif
