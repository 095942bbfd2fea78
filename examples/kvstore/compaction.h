/* Keeps the store's files small, in the background. */
#ifndef KVSTORE_COMPACTION_H
#define KVSTORE_COMPACTION_H

#include <uvsched.h>

typedef enum {
  COMPACTION_INLINE,
  COMPACTION_THREADPOOL,
  COMPACTION_ISOLATED,
  COMPACTION_PACED,
  COMPACTION_MODES
} compaction_mode_t;

extern const char* const compaction_mode_names[COMPACTION_MODES];

typedef struct {
  compaction_mode_t mode;
  uint64_t checkpoints, trims, errors;
  int share; /* percent of the time that pacing allows */
} compaction_stats_t;

/* The writer must exist from the first of these to the last. */
void compaction_start(compaction_mode_t chosen, int checkpoint_kb);
/* Settles when no cycle will run again. */
uvs_future_t* compaction_stop(void);
void compaction_close(void);

/* From the writer's cycle. */
void compaction_on_commit(void);

compaction_stats_t compaction_stats(void);

#endif
