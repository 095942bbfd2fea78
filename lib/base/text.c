#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { FIRST_CAPACITY = 4096 };

/* Makes room for `size` more bytes and a NUL. */
static bool reserve_bytes(uvs__text_t* text, size_t size) {
  size_t capacity = 2 * (text->length + size) + FIRST_CAPACITY;
  char* base;

  if (text->failed || size < text->capacity - text->length)
    return !text->failed;

  base = uvs__realloc(text->base, capacity);
  if (base == NULL) {
    text->failed = true;
    return false;
  }

  text->base = base;
  text->capacity = capacity;
  return true;
}

void uvs__text_write(uvs__text_t* text, const void* bytes, size_t size) {
  if (!reserve_bytes(text, size))
    return;

  memcpy(text->base + text->length, bytes, size);
  text->length += size;
}

void uvs__text_add(uvs__text_t* text, const char* string) {
  uvs__text_write(text, string, strlen(string));
}

void uvs__text_printf(uvs__text_t* text, const char* format, ...) {
  va_list args;
  size_t size;

  va_start(args, format);
  size = (size_t) vsnprintf(NULL, 0, format, args);
  va_end(args);
  if (!reserve_bytes(text, size))
    return;

  va_start(args, format);
  vsnprintf(text->base + text->length, size + 1, format, args);
  va_end(args);
  text->length += size;
}

char* uvs__text_finish(uvs__text_t* text) {
  if (!reserve_bytes(text, 0)) {
    uvs__free(text->base);
    return NULL;
  }

  text->base[text->length] = '\0';
  return text->base;
}
