#include "syntax.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What RFC 3986 allows in a host's name besides letters, digits and escapes. */
#define NAME_PUNCTUATION "-._~!$&'()*+,;="

static int is_alnum_or(char c, const char* punctuation) {
  return isalnum((unsigned char) c) || (c != '\0' && strchr(punctuation, c));
}

size_t token_length(const char* text, size_t size) {
  size_t length = 0;

  while (length < size && is_alnum_or(text[length], "!#$%&'*+-.^_`|~"))
    length++;
  return length;
}

/* Each of the three skip_ functions returns where its part of a host ends. */
static const char* skip_name(const char* at, const char* end) {
  while (at < end) {
    if (is_alnum_or(*at, NAME_PUNCTUATION))
      at++;
    else if (*at == '%' && end - at > 2 && isxdigit((unsigned char) at[1]) &&
             isxdigit((unsigned char) at[2]))
      at += 3;
    else
      break;
  }
  return at;
}

static const char* skip_port(const char* at, const char* end) {
  if (at < end && *at == ':') {
    do
      at++;
    while (at < end && isdigit((unsigned char) *at));
  }
  return at;
}

/* An IPv6 address in brackets. RFC 3986 has a server refuse an address of a
 * version that it does not know. */
static const char* skip_address(const char* at, const char* end) {
  const char* bracket = memchr(at, ']', (size_t) (end - at));
  char address[INET6_ADDRSTRLEN] = "";
  struct in6_addr parsed;

  if (bracket == NULL || bracket - at > INET6_ADDRSTRLEN)
    return at;
  memcpy(address, at + 1, (size_t) (bracket - at - 1));
  return inet_pton(AF_INET6, address, &parsed) == 1 ? bracket + 1 : at;
}

int host_is_valid(const char* text, size_t size) {
  const char* end = text + size;
  const char* port =
      size > 0 && *text == '[' ? skip_address(text, end) : skip_name(text, end);

  return skip_port(port, end) == end;
}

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
    char* host = target + strlen(scheme);

    target = host + strcspn(host, "/");
    if (strcspn(host, ":/") == 0 ||
        !host_is_valid(host, (size_t) (target - host)))
      return NULL;
    if (*target == '\0')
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

void expectations_add(expectations_t* expectations, char* value) {
  static const char separators[] = ", \t\r\n";
  char* rest;

  for (const char* member = strtok_r(value, separators, &rest); member != NULL;
       member = strtok_r(NULL, separators, &rest)) {
    if (strcasecmp(member, "100-continue") == 0)
      expectations->wants_continue = 1;
    else
      expectations->has_unknown = 1;
  }
}
