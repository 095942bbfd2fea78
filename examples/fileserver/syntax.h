/* The two bits of HTTP's syntax that llhttp leaves to its user. */
#ifndef FILESERVER_SYNTAX_H
#define FILESERVER_SYNTAX_H

/* Turn a request target into its percent-decoded path, in place. NULL if it
 * has a bad escape, an escaped NUL, or no path. */
const char* target_to_path(char* target);

/* What the Accept-Encoding headers of a request say. Zero it first. */
typedef struct {
  int names_zstd;
  int accepts_zstd;
} encodings_t;

/* Add one header's value, which this cuts up. */
void encodings_add(encodings_t* encodings, char* value);

#endif
