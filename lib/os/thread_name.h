/* For each system's uvs__thread_set_name(). */
#ifndef UVS_OS_THREAD_NAME_H
#define UVS_OS_THREAD_NAME_H

#include <stdio.h>
#include <string.h>

/* Writes "name-suffix", with as much of the name as fits in `size` bytes. */
static inline void uvs__format_thread_name(char* text,
                                           size_t size,
                                           const char* name,
                                           const char* suffix) {
  size_t length = strnlen(name, size - sizeof("-") - strlen(suffix));

  /* Never cut a UTF-8 character in two. */
  while (length > 0 && ((unsigned char) name[length] & 0xC0) == 0x80)
    length--;

  snprintf(text, size, "%.*s-%s", (int) length, name, suffix);
}

#endif
