/* A report that is being written. It is raised at once, unless it has asked for
 * stacks. Then it waits in a list, where its owner looks for it from time to
 * time, so no thread ever waits for a stuck one. */
#ifndef UVS_WATCH_DRAFT_H
#define UVS_WATCH_DRAFT_H

#include "base/list.h"
#include "base/report.h"
#include "base/spinlock.h"
#include "base/time.h"
#include "uvsched/metrics.h"
#include "watch/code_name.h"

/* How long after a flush that leaves some drafts the next should come. */
#define UVS__DRAFT_RETRY_NS UVS__MS

/* Zero it, but for `event`, and write the message to `text`. */
typedef struct {
  uvs_event_t event;
  uvs__text_t text;

  uvs__text_t gaps; /* an array: where in the text each stack goes */
  char function_name[UVS__CODE_NAME_SIZE];
  char system_call[sizeof(((uvs_thread_info_t*) NULL)->system_call)];
  uint64_t deadline;
  uvs__link_t link;
} uvs__draft_t;

/* The drafts that wait for stacks. Zero is an empty one. */
typedef struct {
  uvs__spinlock_t lock;
  uvs__list_t waiting;
} uvs__drafts_t;

/* Where a thread is. Each may be 0. */
typedef struct {
  uint64_t thread_id;
  uintptr_t function;
  uint64_t context;
  bool still_there; /* so its system call and its stack are worth a look */
} uvs__location_t;

/* Adds " [tid 12, function ...]" to the text. */
void uvs__draft_add_location(uvs__draft_t* draft, uvs__location_t location);
/* The same for a report about one thread, whose event gets the facts too. */
void uvs__draft_set_location(uvs__draft_t* draft, uvs__location_t location);

/* The rest may raise events, so call them with no lock held. */

/* It takes the draft's memory. `drafts` may be NULL if it has asked for no
 * stack. */
void uvs__draft_finish(uvs__draft_t* draft,
                       uvs__drafts_t* drafts,
                       const uvs__reporter_t* reporter);
/* Raises those that have their stacks or have waited long enough, or else
 * `all`. True if some still wait. */
bool uvs__drafts_flush(uvs__drafts_t* drafts,
                       const uvs__reporter_t* reporter,
                       bool all);

#endif
