/* Building a command. Each argument travels with its length, so a user's text
 * is never read as syntax. */
#ifndef UVS_REDIS_COMMAND_H
#define UVS_REDIS_COMMAND_H

#include <stdbool.h>

#include "uvsched/redis.h"

/* Zero it first. It borrows its arguments until it is encoded. */
typedef struct {
  const char** values;
  size_t* sizes;
  size_t count;
  size_t capacity;
  bool out_of_memory;
} uvs__redis_command_t;

typedef struct {
  char text[24];
} uvs__redis_number_t;

uvs__redis_number_t uvs__redis_number(uint64_t value);

/* Append strings. */
#define UVS__REDIS_WORDS(command, ...) \
  uvs__redis_words(command, (const char* const[]){__VA_ARGS__, NULL})
void uvs__redis_words(uvs__redis_command_t* command, const char* const* words);
void uvs__redis_fields(uvs__redis_command_t* command,
                       const uvs_redis_field_t* fields,
                       size_t count);

/* Uses the command up. The result is for redisFreeCommand(), and its `base` is
 * NULL if memory ran out at any step. */
uv_buf_t uvs__redis_encode(uvs__redis_command_t* command);

#endif
