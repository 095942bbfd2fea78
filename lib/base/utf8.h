/* Telling well-formed UTF-8 from the rest of a user's text. */
#ifndef UVS_BASE_UTF8_H
#define UVS_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* The bytes in the character at `text`, or 0 if it is malformed. */
static inline size_t uvs__utf8_size(const unsigned char* text) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  size_t size = *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : 4;
  uint32_t code = *text & (0x7FU >> size);

  if (*text < 0x80)
    return 1;
  if (*text < 0xC0 || *text >= 0xF8)
    return 0;

  for (size_t i = 1; i < size; i++) {
    if ((text[i] & 0xC0) != 0x80)
      return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  if (code < least[size] || code > 0x10FFFF || (code & ~0x7FFU) == 0xD800)
    return 0;
  return size;
}

#endif
