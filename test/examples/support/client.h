/* A blocking HTTP client for the server of server.h, on a plain descriptor. */
#ifndef TEST_EXAMPLES_CLIENT_H
#define TEST_EXAMPLES_CLIENT_H

#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

#define ZSTD "Accept-Encoding: zstd\r\n"

typedef struct {
  int status;
  size_t length;
  int compressed;
  char head[512];
} reply_t;

int client_connect(void);
void send_bytes(int fd, const char* bytes, size_t size);
void send_text(int fd, const char* text);
/* Each of `headers` ends with CRLF. */
void send_get(int fd, const char* target, const char* headers);

reply_t read_head(int fd);
int has_header(const reply_t* reply, const char* line);
/* The body, decoded, must be that of the site's file of this size. */
void expect_body(int fd, const reply_t* reply, size_t size);
/* Both steps, for a reply that must be a 200. */
reply_t expect_file(int fd, size_t size);
/* A reply with no body. */
reply_t expect_status(int fd, int status);
/* The server must close in good order, with nothing more said. Closes `fd`. */
void expect_end(int fd);

#endif
