#include "syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The byte that the two digits after a % stand for, or 0. */
static char unescape(const char* digits) {
  char hex[3] = "";

  if (isxdigit((unsigned char) digits[0]) &&
      isxdigit((unsigned char) digits[1]))
    memcpy(hex, digits, 2);
  return (char) strtol(hex, NULL, 16);
}

const char* target_to_path(char* target) {
  static const char scheme[] = "http://";
  char* out;

  target[strcspn(target, "?#")] = '\0';
  if (strncasecmp(target, scheme, strlen(scheme)) == 0) {
    target = strchr(target + strlen(scheme), '/');
    if (target == NULL)
      return "/";
  }
  if (target[0] != '/')
    return NULL;

  out = target;
  for (const char* in = target; *in != '\0'; in++, out++) {
    *out = *in;
    if (*in != '%')
      continue;
    *out = unescape(in + 1);
    if (*out == '\0')
      return NULL;
    in += 2;
  }
  *out = '\0';
  return target;
}

/* One member of the list, such as "zstd;q=0.5". A name outranks a star. */
static void add_member(encodings_t* encodings, char* member) {
  static const char separators[] = "; \t\r\n";
  char* rest;
  const char* name = strtok_r(member, separators, &rest);
  const char* weight = strtok_r(NULL, separators, &rest);
  int accepted = weight == NULL || strncasecmp(weight, "q=", 2) != 0 ||
                 strtod(weight + 2, NULL) > 0;

  if (name == NULL)
    return;
  if (strcasecmp(name, "zstd") == 0)
    *encodings = (encodings_t){.names_zstd = 1, .accepts_zstd = accepted};
  else if (strcmp(name, "*") == 0 && !encodings->names_zstd)
    encodings->accepts_zstd = accepted;
}

void encodings_add(encodings_t* encodings, char* value) {
  char* rest;

  for (char* member = strtok_r(value, ",", &rest); member != NULL;
       member = strtok_r(NULL, ",", &rest))
    add_member(encodings, member);
}
