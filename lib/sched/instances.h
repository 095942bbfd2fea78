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
} uvs__sched_list_t;

/* Lists `only`, or every instance if that is NULL, apart from those that this
 * process has inherited. An error leaves the list empty. */
int uvs__instances_list(uvs__sched_list_t* list, uvs_sched_t* only);
void uvs__sched_list_free(uvs__sched_list_t* list);

#endif
