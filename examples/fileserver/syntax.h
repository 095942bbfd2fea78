/* The parts of HTTP's syntax that llhttp leaves to its user. */
#ifndef FILESERVER_SYNTAX_H
#define FILESERVER_SYNTAX_H

#include <stddef.h>

/* How many of the `size` bytes at `text` form a token, as a method or the name
 * of a header must. */
size_t token_length(const char* text, size_t size);

/* Whether these bytes are a host with an optional port (RFC 9110, 7.2). */
int host_is_valid(const char* text, size_t size);

/* Turn a request target into its percent-decoded path, in place. NULL if it
 * has a bad escape, an escaped NUL, a bad host, or no path. */
const char* target_to_path(char* target);

/* What the Accept-Encoding headers of a request say. Zero it first. */
typedef struct {
  int names_zstd;
  int accepts_zstd;
} encodings_t;

/* Add one header's value, which this cuts up. */
void encodings_add(encodings_t* encodings, char* value);

/* What the Expect headers of a request ask for. Zero it first. */
typedef struct {
  int wants_continue;
  int has_unknown;
} expectations_t;

/* Add one header's value, which this cuts up. */
void expectations_add(expectations_t* expectations, char* value);

#endif
