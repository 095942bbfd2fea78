/* Keeps freed blocks of one size for reuse. It is for blocks that one thread
 * allocates and another frees, which is what malloc() is slowest at.
 *
 * A thread takes and gives at a shard that it seldom shares, and shards trade
 * whole batches with one depot. What the depot has no room for is freed at
 * once, so a burst leaves no more behind than the arrays here hold. Each block
 * is an allocation of its own, and may also go to uvs__free(). */
#ifndef UVS_BASE_CACHE_H
#define UVS_BASE_CACHE_H

#include <stddef.h>

#include "base/spinlock.h"

enum {
  UVS__CACHE_SHARDS = 8,
  UVS__CACHE_BATCH = 63, /* a shard then fills whole cache lines */
  UVS__CACHE_DEPOT = 32 * UVS__CACHE_BATCH
};

typedef struct {
  _Alignas(UVS__CACHE_LINE) uvs__spinlock_t lock;
  uint32_t count;
  void* blocks[UVS__CACHE_BATCH];
} uvs__cache_shard_t;

/* Zero is an empty one. */
typedef struct {
  uvs__cache_shard_t shards[UVS__CACHE_SHARDS];
  uvs__spinlock_t lock;
  uint32_t count;
  void* depot[UVS__CACHE_DEPOT];
} uvs__cache_t;

/* This thread's number among those that have used a cache, or 0. */
extern UVS__THREAD_LOCAL unsigned uvs__cache_user;

/* A block as it was given, or NULL if none is at hand. */
void* uvs__cache_take(uvs__cache_t* cache);
void uvs__cache_give(uvs__cache_t* cache, void* block);
/* Frees every block. No other thread may be using the cache. */
void uvs__cache_clear(uvs__cache_t* cache);

#endif
