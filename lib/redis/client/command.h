/* Building a command in the Redis protocol. Each argument travels with its
 * length, so a user's text is never read as syntax. */
#ifndef UVS_REDIS_CLIENT_COMMAND_H
#define UVS_REDIS_CLIENT_COMMAND_H

#include <stdbool.h>

#include "uvsched/redis.h"

/* Zero it first. Arguments are copied. */
typedef struct {
  char* bytes; /* the arguments, without the count that goes before them */
  size_t size;
  size_t capacity;
  size_t count;
  bool out_of_memory; /* at any step, so that only the sender need check */
} uvs__redis_command_t;

#define UVS__REDIS_WORDS(command, ...) \
  uvs__redis_command_words(command, (const char* const[]){__VA_ARGS__, NULL})
void uvs__redis_command_words(uvs__redis_command_t* command,
                              const char* const* words);
void uvs__redis_command_number(uvs__redis_command_t* command, uint64_t number);
void uvs__redis_command_fields(uvs__redis_command_t* command,
                               const uvs_redis_field_t* fields,
                               size_t count);

/* Frees its memory, and leaves it ready for another command. */
void uvs__redis_command_clear(uvs__redis_command_t* command);

#endif
