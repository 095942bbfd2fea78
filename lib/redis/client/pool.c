#include "redis/client/pool.h"

#include <string.h>

#include "uvsched/memory.h"

/* The cluster specification's rule: CRC-16/XMODEM of the hash tag, which is the
 * text between the first { and the next }, or of the key if that is empty. */
uint16_t uvs__redis_slot_of(const char* key) {
  const char* open = strchr(key, '{');
  const char* close = open != NULL ? strchr(open, '}') : NULL;
  bool tagged = close != NULL && close > open + 1;
  const char* end = tagged ? close : key + strlen(key);
  uint32_t crc = 0;

  for (const char* c = tagged ? open + 1 : key; c < end; c++) {
    crc ^= (uint32_t) (unsigned char) *c << 8;
    for (int bit = 0; bit < 8; bit++)
      crc = (crc & 0x8000) != 0 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
  return (uint16_t) (crc % UVS__REDIS_SLOTS);
}

void uvs__redis_pool_open(uvs__redis_pool_t* pool,
                          const uvs__redis_network_t* network,
                          const uvs__redis_login_t* login,
                          const uvs__redis_address_t* address) {
  uvs__redis_connection_open(&pool->first, network, login, address);
  pool->connections[0] = &pool->first;
  pool->count = 1;
}

void uvs__redis_pool_close(uvs__redis_pool_t* pool) {
  uvs__redis_connection_close(&pool->first);
  for (size_t i = 1; i < pool->count; i++) {
    uvs__redis_connection_close(pool->connections[i]);
    uvs_free(pool->connections[i]);
  }
  pool->count = 0;
  memset(pool->routes, 0, sizeof(pool->routes));
}

uvs__redis_connection_t* uvs__redis_pool_route(const uvs__redis_pool_t* pool,
                                               uint16_t slot) {
  return pool->connections[pool->routes[slot]];
}

/* Returns the count if there is none. A closed one has a zeroed address. */
static size_t find(const uvs__redis_pool_t* pool,
                   const uvs__redis_address_t* address) {
  size_t i = 0;

  while (i < pool->count &&
         !uvs__redis_address_equal(&pool->connections[i]->address, address))
    i++;
  return i;
}

static bool grow(uvs__redis_pool_t* pool) {
  uvs__redis_connection_t* connection = pool->count < UVS__REDIS_MAX_SERVERS
                                            ? uvs_malloc(sizeof(*connection))
                                            : NULL;

  if (connection != NULL)
    pool->connections[pool->count++] = connection;
  return connection != NULL;
}

bool uvs__redis_pool_redirect(uvs__redis_pool_t* pool,
                              uint16_t slot,
                              const uvs__redis_address_t* address) {
  size_t index = find(pool, address);

  if (index == pool->count) {
    index = find(pool, &(uvs__redis_address_t){.port = 0});
    if (index == pool->count && !grow(pool))
      return false;
    uvs__redis_connection_open(pool->connections[index],
                               pool->first.network,
                               pool->first.login,
                               address);
  }
  pool->routes[slot] = (uint8_t) index;
  return true;
}

void uvs__redis_pool_drop(uvs__redis_pool_t* pool, size_t index) {
  uvs__redis_connection_close(pool->connections[index]);
  for (size_t slot = 0; slot < UVS__REDIS_SLOTS; slot++) {
    if (pool->routes[slot] == index)
      pool->routes[slot] = 0;
  }
}
