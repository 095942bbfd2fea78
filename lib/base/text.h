/* A string that grows. Start with a zeroed one. A shortage of memory is
 * remembered, so only the end needs a check. */
#ifndef UVS_BASE_TEXT_H
#define UVS_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "os/compiler.h"

typedef struct {
  char* base;
  size_t length;
  size_t capacity;
  bool failed;
} uvs__text_t;

void uvs__text_write(uvs__text_t* text, const void* bytes, size_t size);
void uvs__text_add(uvs__text_t* text, const char* string);
void uvs__text_printf(uvs__text_t* text, const char* format, ...)
    UVS__PRINTF(2, 3);

/* The string, for uvs__free(); NULL if memory was short. */
char* uvs__text_finish(uvs__text_t* text);

#endif
