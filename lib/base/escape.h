/* Making any text one line of well-formed UTF-8, for an event. It is inline so
 * that uvsched-redis, which links only to the public API, can use it too. */
#ifndef UVS_BASE_ESCAPE_H
#define UVS_BASE_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

/* An escaped byte is as long as this. */
enum { UVS__ESCAPE_SIZE = sizeof("\\xff") - 1 };

/* Whether the character could end the line or steer a terminal: the C0 and C1
 * controls, and the separators of lines and paragraphs. */
static inline bool uvs__is_control(const unsigned char* text) {
  return text[0] < ' ' || text[0] == 0x7F ||
         (text[0] == 0xC2 && text[1] < 0xA0) ||
         (text[0] == 0xE2 && text[1] == 0x80 && (text[2] & 0xFE) == 0xA8);
}

/* Names and labels are the user's text. What is not plain is spelled out, and
 * so is a backslash, so that different names never look alike. `out` needs
 * UVS__ESCAPE_SIZE bytes for each byte of `string`, with its NUL. */
static inline void uvs__escape(char* out, const char* string) {
  const unsigned char* text = (const unsigned char*) string;

  while (*text != '\0') {
    size_t size = uvs__utf8_size(text);

    if (size == 0 || uvs__is_control(text)) {
      out += snprintf(out, UVS__ESCAPE_SIZE + 1, "\\x%02x", *text++);
      continue;
    }
    if (*text == '\\')
      *out++ = '\\';
    memcpy(out, text, size);
    out += size;
    text += size;
  }
  *out = '\0';
}

#endif
