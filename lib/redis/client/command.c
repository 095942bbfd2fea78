#include "redis/client/command.h"

#include <string.h>

#include "uvsched/memory.h"

enum {
  MAX_DIGITS = 20,
  FRAMING = MAX_DIGITS + 5, /* "$", the length, and two line ends */
  SPARE = 128               /* so that a short command needs one allocation */
};

static bool reserve(uvs__redis_command_t* command, size_t more) {
  size_t capacity = command->size * 2 + more + SPARE;
  char* bytes;

  if (command->capacity - command->size >= more)
    return true;

  bytes = uvs_realloc(command->bytes, capacity);
  if (bytes == NULL)
    return false;

  command->bytes = bytes;
  command->capacity = capacity;
  return true;
}

static void put(uvs__redis_command_t* command, const char* bytes, size_t size) {
  if (size > 0)
    memcpy(command->bytes + command->size, bytes, size);
  command->size += size;
}

/* Writes at the end of `digits`, and returns how many it wrote. */
static size_t spell(char digits[MAX_DIGITS], uint64_t number) {
  size_t count = 0;

  do {
    digits[MAX_DIGITS - ++count] = (char) ('0' + number % 10);
    number /= 10;
  } while (number > 0);
  return count;
}

static void append(uvs__redis_command_t* command,
                   const char* bytes,
                   size_t size) {
  char digits[MAX_DIGITS];
  size_t count = spell(digits, size);

  command->count++;
  if (command->out_of_memory || !reserve(command, size + FRAMING)) {
    command->out_of_memory = true;
    return;
  }

  put(command, "$", 1);
  put(command, &digits[MAX_DIGITS - count], count);
  put(command, "\r\n", 2);
  put(command, bytes, size);
  put(command, "\r\n", 2);
}

void uvs__redis_command_words(uvs__redis_command_t* command,
                              const char* const* words) {
  for (; *words != NULL; words++)
    append(command, *words, strlen(*words));
}

void uvs__redis_command_number(uvs__redis_command_t* command, uint64_t number) {
  char digits[MAX_DIGITS];
  size_t count = spell(digits, number);

  append(command, &digits[MAX_DIGITS - count], count);
}

void uvs__redis_command_fields(uvs__redis_command_t* command,
                               const uvs_redis_field_t* fields,
                               size_t count) {
  for (size_t i = 0; i < count; i++) {
    append(command, fields[i].name.base, fields[i].name.len);
    append(command, fields[i].value.base, fields[i].value.len);
  }
}

void uvs__redis_command_clear(uvs__redis_command_t* command) {
  uvs_free(command->bytes);
  *command = (uvs__redis_command_t){0};
}
