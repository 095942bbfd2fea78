/* The process's live schedulers: created, and not yet closed. */
#ifndef UVS_SCHED_INSTANCES_H
#define UVS_SCHED_INSTANCES_H

#include "sched/sched.h"

/* It warns if there are many. */
void uvs__instances_add(uvs_sched_t* sched);
void uvs__instances_remove(uvs_sched_t* sched);

/* Schedulers, each of them retained. */
typedef struct {
  uvs_sched_t** scheds;
  size_t count;
} uvs__roll_t;

/* Lists `only`, or every instance if that is NULL. An error leaves it empty. */
int uvs__roll_call(uvs__roll_t* roll, uvs_sched_t* only);
void uvs__roll_dismiss(uvs__roll_t* roll);

#endif
