/* One client's commands, from arrival to reply. They run side by side where no
 * one could tell: reads with reads, and writes with writes, which the writer
 * keeps in order. Everything here is for the default loop. */
#ifndef KVSTORE_PIPELINE_H
#define KVSTORE_PIPELINE_H

#include "command.h"

typedef struct pipeline_s pipeline_t;

/* Zero it, and set the first field. */
struct pipeline_s {
  /* There may be a reply to take, or room to add. */
  void (*on_progress)(pipeline_t* pipeline);

  command_t *first, *last; /* Only the last can be waiting to start. */
  size_t size;
  int reads, writes; /* running */
  bool last_waits;
  bool awaits_room; /* in the writer's queue */
};

bool pipeline_has_room(const pipeline_t* pipeline);
void pipeline_add(pipeline_t* pipeline, command_t* command);
/* The oldest command, if it has finished. It is the caller's to free. */
command_t* pipeline_take(pipeline_t* pipeline);

/* Then nothing refers to it any more. */
bool pipeline_is_empty(const pipeline_t* pipeline);

#endif
