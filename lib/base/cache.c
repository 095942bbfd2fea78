#include "base/cache.h"

#include <string.h>

#include "base/alloc.h"

/* How many takes ahead a block is fetched from the core that last used it. */
enum { BLOCKS_AHEAD = 4 };

UVS__THREAD_LOCAL unsigned uvs__cache_user;

/* Threads get the shards in turn, so the first few never share one. */
static uvs__cache_shard_t* lock_own_shard(uvs__cache_t* cache) {
  static _Atomic(unsigned) threads;
  uvs__cache_shard_t* shard;

  /* Relaxed: any number will do. */
  if (uvs__cache_user == 0)
    uvs__cache_user =
        atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) + 1;

  shard = &cache->shards[uvs__cache_user % UVS__CACHE_SHARDS];
  uvs__lock(&shard->lock, UVS__LOCK_CACHE_SHARD);
  return shard;
}

static void fill_shard(uvs__cache_t* cache, uvs__cache_shard_t* shard) {
  uvs__lock(&cache->lock, UVS__LOCK_LEAF);
  if (cache->count > 0) {
    cache->count -= UVS__CACHE_BATCH;
    memcpy(shard->blocks, &cache->depot[cache->count], sizeof(shard->blocks));
    shard->count = UVS__CACHE_BATCH;
  }
  uvs__unlock(&cache->lock);
}

static void empty_shard(uvs__cache_t* cache, uvs__cache_shard_t* shard) {
  uvs__lock(&cache->lock, UVS__LOCK_LEAF);
  if (cache->count < UVS__CACHE_DEPOT) {
    memcpy(&cache->depot[cache->count], shard->blocks, sizeof(shard->blocks));
    cache->count += UVS__CACHE_BATCH;
    shard->count = 0;
  }
  uvs__unlock(&cache->lock);
}

void* uvs__cache_take(uvs__cache_t* cache) {
  uvs__cache_shard_t* shard = lock_own_shard(cache);
  void* block = NULL;

  if (shard->count == 0)
    fill_shard(cache, shard);
  if (shard->count > 0)
    block = shard->blocks[--shard->count];
  if (shard->count >= BLOCKS_AHEAD) {
    const char* ahead = shard->blocks[shard->count - BLOCKS_AHEAD];

    uvs__prefetch(ahead);
    uvs__prefetch(ahead + UVS__CACHE_LINE);
  }
  uvs__unlock(&shard->lock);
  return block;
}

void uvs__cache_give(uvs__cache_t* cache, void* block) {
  uvs__cache_shard_t* shard = lock_own_shard(cache);
  bool kept;

  if (shard->count == UVS__CACHE_BATCH)
    empty_shard(cache, shard);
  kept = shard->count < UVS__CACHE_BATCH;
  if (kept)
    shard->blocks[shard->count++] = block;
  uvs__unlock(&shard->lock);

  if (!kept)
    uvs__free(block);
}

static void free_blocks(void** blocks, uint32_t* count) {
  while (*count > 0)
    uvs__free(blocks[--*count]);
}

void uvs__cache_clear(uvs__cache_t* cache) {
  for (int i = 0; i < UVS__CACHE_SHARDS; i++)
    free_blocks(cache->shards[i].blocks, &cache->shards[i].count);
  free_blocks(cache->depot, &cache->count);
}
