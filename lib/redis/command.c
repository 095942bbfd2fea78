#include "redis/command.h"

#include <hiredis.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uvs__redis_number_t uvs__redis_number(uint64_t value) {
  uvs__redis_number_t number;

  snprintf(number.text, sizeof(number.text), "%" PRIu64, value);
  return number;
}

static bool grow(uvs__redis_command_t* command) {
  size_t capacity = command->capacity * 2 + 16;
  const char** values = realloc(command->values, capacity * sizeof(*values));
  size_t* sizes;

  if (values == NULL)
    return false;
  command->values = values;

  sizes = realloc(command->sizes, capacity * sizeof(*sizes));
  if (sizes == NULL)
    return false;
  command->sizes = sizes;
  command->capacity = capacity;
  return true;
}

static void append(uvs__redis_command_t* command,
                   const char* value,
                   size_t size) {
  if (command->count == command->capacity && !grow(command)) {
    command->out_of_memory = true;
    return;
  }

  command->values[command->count] = size > 0 ? value : "";
  command->sizes[command->count++] = size;
}

void uvs__redis_words(uvs__redis_command_t* command, const char* const* words) {
  for (; *words != NULL; words++)
    append(command, *words, strlen(*words));
}

void uvs__redis_fields(uvs__redis_command_t* command,
                       const uvs_redis_field_t* fields,
                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    append(command, fields[i].name.base, fields[i].name.len);
    append(command, fields[i].value.base, fields[i].value.len);
  }
}

uv_buf_t uvs__redis_encode(uvs__redis_command_t* command) {
  long long size = -1;
  char* bytes = NULL;

  if (!command->out_of_memory)
    size = redisFormatCommandArgv(
        &bytes, (int) command->count, command->values, command->sizes);

  free(command->values);
  free(command->sizes);
  *command = (uvs__redis_command_t){0};
  if (size < 0)
    return (uv_buf_t){.base = NULL};
  return (uv_buf_t){.base = bytes, .len = (size_t) size};
}
