#include "base/hash.h"

#include "base/alloc.h"

/* Each entry in a chain is a cache miss, and a new scheduler walks a chain for
 * each step of its search for an ordinal. */
enum { MOST_ENTRIES_PER_BUCKET = 2 };

uint64_t uvs__hash_number(uint64_t hash, uint64_t number) {
  hash = (hash ^ number) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ hash >> 32;
}

uint64_t uvs__hash_text(uint64_t hash, const char* text) {
  for (; text != NULL && *text != '\0'; text++)
    hash = uvs__hash_number(hash, (unsigned char) *text);
  return uvs__hash_number(hash, 1);
}

static uvs__hash_entry_t* entry_at(uvs__link_t* link) {
  return UVS__CONTAINER_OF(link, uvs__hash_entry_t, link);
}

static uvs__list_t* bucket_for(uvs__hash_t* table, uint64_t hash) {
  return table->buckets != NULL ? &table->buckets[hash & table->mask]
                                : &table->only;
}

static void add_buckets(uvs__hash_t* table) {
  size_t size = 4 * (table->mask + 1);
  uvs__list_t* buckets = uvs__calloc(size, sizeof(*buckets));
  uvs__link_t* link;

  if (buckets == NULL)
    return;

  for (size_t i = 0; i <= table->mask; i++) {
    while ((link = uvs__list_pop(bucket_for(table, i))) != NULL)
      uvs__list_append(&buckets[entry_at(link)->hash & (size - 1)], link);
  }
  uvs__free(table->buckets);
  table->buckets = buckets;
  table->mask = size - 1;
}

void uvs__hash_add(uvs__hash_t* table,
                   uvs__hash_entry_t* entry,
                   uint64_t hash) {
  if (table->count++ >= MOST_ENTRIES_PER_BUCKET * (table->mask + 1))
    add_buckets(table);
  entry->hash = hash;
  uvs__list_append(bucket_for(table, hash), &entry->link);
}

void uvs__hash_remove(uvs__hash_t* table, uvs__hash_entry_t* entry) {
  uvs__list_remove(bucket_for(table, entry->hash), &entry->link);
  if (--table->count > 0)
    return;

  uvs__free(table->buckets);
  *table = (uvs__hash_t){0};
}

uvs__hash_entry_t* uvs__hash_find(uvs__hash_t* table,
                                  uint64_t hash,
                                  const uvs__hash_entry_t* after) {
  uvs__list_t* bucket = bucket_for(table, hash);
  uvs__link_t* link =
      after != NULL ? uvs__list_next(bucket, &after->link) : bucket->head;

  while (link != NULL && entry_at(link)->hash != hash)
    link = uvs__list_next(bucket, link);
  return link != NULL ? entry_at(link) : NULL;
}
