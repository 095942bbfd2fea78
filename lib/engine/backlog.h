/* The metrics of a scheduler's named limited executors and services. Those of
 * one kind and name share a record, which holds their sums. Each adds its own
 * changes to it, so reading needs none of their locks. */
#ifndef UVS_ENGINE_BACKLOG_H
#define UVS_ENGINE_BACKLOG_H

#include "base/hash.h"
#include "base/refs.h"
#include "queue/job.h"

typedef enum { UVS__OF_EXECUTOR, UVS__OF_SERVICE } uvs__backlog_kind_t;

enum {
  UVS__BACKLOG_DEPTH,
  UVS__BACKLOG_ACTIVE,
  UVS__BACKLOG_RUNS,
  UVS__BACKLOG_REJECTED,
  UVS__BACKLOG_ERRORS, /* this and the next are a service's only */
  UVS__BACKLOG_DROPPED,
  UVS__BACKLOG_VALUES
};

typedef struct {
  /* Relaxed throughout: they guard no other data. */
  _Atomic(uint64_t) sums[UVS__BACKLOG_VALUES];
  uvs__refs_t refs; /* one for all its sources, and one for each snapshot */

  /* Under the registry's lock. */
  size_t sources;
  uvs__link_t link; /* in engine->backlogs */
  uvs__hash_entry_t entry;

  uvs__engine_t* engine;
  uvs__backlog_kind_t kind;
  char name[];
} uvs__backlog_t;

/* One executor's or service's part. Zero is one that reports nothing. */
typedef struct {
  uvs__backlog_t* backlog;
  uint64_t reported[UVS__BACKLOG_VALUES];
} uvs__backlog_source_t;

/* It keeps the engine's memory valid until it is closed. `name` is copied. */
int uvs__backlog_open(uvs__backlog_source_t* source,
                      uvs__engine_t* engine,
                      uvs__backlog_kind_t kind,
                      const char* name);
void uvs__backlog_close(uvs__backlog_source_t* source);

/* For an open source, under a lock of its own. */
void uvs__backlog_report(uvs__backlog_source_t* source,
                         const uint64_t values[UVS__BACKLOG_VALUES]);

#endif
