/* An intrusive hash table with no lock of its own. Zero is an empty one, and an
 * empty one holds no memory. Adding never fails: short of memory, the chains
 * just grow longer. */
#ifndef UVS_BASE_HASH_H
#define UVS_BASE_HASH_H

#include <stdint.h>

#include "base/list.h"

typedef struct {
  uvs__link_t link;
  uint64_t hash;
} uvs__hash_entry_t;

typedef struct {
  uvs__list_t* buckets; /* or NULL, and then `only` serves */
  uvs__list_t only;
  size_t mask;
  size_t count;
} uvs__hash_t;

/* These two go on from an earlier `hash`, or from 0. `text` may be NULL. */
uint64_t uvs__hash_number(uint64_t hash, uint64_t number);
uint64_t uvs__hash_text(uint64_t hash, const char* text);

void uvs__hash_add(uvs__hash_t* table, uvs__hash_entry_t* entry, uint64_t hash);
void uvs__hash_remove(uvs__hash_t* table, uvs__hash_entry_t* entry);

/* The next entry with that hash: the first if `after` is NULL, and NULL after
 * the last. The caller compares the keys. */
uvs__hash_entry_t* uvs__hash_find(uvs__hash_t* table,
                                  uint64_t hash,
                                  const uvs__hash_entry_t* after);

#endif
