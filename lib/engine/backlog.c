#include "engine/backlog.h"

#include <string.h>

#include "base/alloc.h"
#include "engine/engine.h"

/* Under the registry's lock. */
static uvs__hash_t backlogs;

static void free_backlog(uvs__refs_t* refs) {
  uvs__free(UVS__CONTAINER_OF(refs, uvs__backlog_t, refs));
}

/* NULL if memory is short. */
static uvs__backlog_t* find_or_add_backlog(uvs__engine_t* engine,
                                           uvs__backlog_kind_t kind,
                                           const char* name) {
  uint64_t hash = uvs__hash_text(uvs__hash_number(0, (uintptr_t) engine), name);
  size_t name_size = strlen(name) + 1;
  uvs__hash_entry_t* entry = NULL;
  uvs__backlog_t* backlog;

  while ((entry = uvs__hash_find(&backlogs, hash, entry)) != NULL) {
    backlog = UVS__CONTAINER_OF(entry, uvs__backlog_t, entry);
    if (backlog->engine == engine && backlog->kind == kind &&
        strcmp(backlog->name, name) == 0)
      return backlog;
  }

  backlog = uvs__calloc(1, sizeof(*backlog) + name_size);
  if (backlog == NULL)
    return NULL;

  backlog->engine = engine;
  backlog->kind = kind;
  memcpy(backlog->name, name, name_size);
  uvs__refs_init(&backlog->refs, free_backlog);
  uvs__hash_add(&backlogs, &backlog->entry, hash);
  uvs__list_append(&engine->backlogs, &backlog->link);
  return backlog;
}

int uvs__backlog_open(uvs__backlog_source_t* source,
                      uvs__engine_t* engine,
                      uvs__backlog_kind_t kind,
                      const char* name) {
  uvs__registry_lock();
  source->backlog = find_or_add_backlog(engine, kind, name);
  if (source->backlog != NULL) {
    source->backlog->sources++;
    uvs__retain(&engine->refs);
  }
  uvs__registry_unlock();
  return source->backlog != NULL ? 0 : UV_ENOMEM;
}

void uvs__backlog_close(uvs__backlog_source_t* source) {
  uvs__backlog_t* backlog = source->backlog;
  uvs__engine_t* engine;
  bool last;

  if (backlog == NULL)
    return;

  engine = backlog->engine;
  uvs__registry_lock();
  last = --backlog->sources == 0;
  if (last) {
    uvs__hash_remove(&backlogs, &backlog->entry);
    uvs__list_remove(&engine->backlogs, &backlog->link);
  }
  uvs__registry_unlock();

  if (last)
    uvs__release(&backlog->refs);
  uvs__release(&engine->refs);
}

void uvs__backlog_report(uvs__backlog_source_t* source,
                         const uint64_t values[UVS__BACKLOG_VALUES]) {
  for (int i = 0; i < UVS__BACKLOG_VALUES; i++) {
    if (values[i] != source->reported[i])
      atomic_fetch_add_explicit(&source->backlog->sums[i],
                                values[i] - source->reported[i],
                                memory_order_relaxed);
    source->reported[i] = values[i];
  }
}
