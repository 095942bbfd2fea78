/* What went wrong, as a status for programs and a line for people.
 *
 * The status is UV_ENOTCONN for all that may pass by itself, here or on the
 * server. Any other status needs an operator. */
#ifndef UVS_REDIS_CLIENT_ERROR_H
#define UVS_REDIS_CLIENT_ERROR_H

#include <hiredis.h>
#include <stdbool.h>

#include "os/compiler.h"

typedef struct {
  int status; /* 0: none */
  char text[512];
} uvs__redis_error_t;

/* These four keep an earlier error, since later ones are mostly its effects. */
void uvs__redis_error_set(uvs__redis_error_t* error,
                          int status,
                          const char* format,
                          ...) UVS__PRINTF(3, 4);
/* For a failed system call or allocation, with its libuv code. */
void uvs__redis_error_from_code(uvs__redis_error_t* error, int code);
/* For an error reply, or one of the wrong shape. `key` may be NULL. */
void uvs__redis_error_from_reply(uvs__redis_error_t* error,
                                 const redisReply* reply,
                                 const char* command,
                                 const char* key);
/* The same for a command that held a password, which the reply may quote. */
void uvs__redis_error_from_login(uvs__redis_error_t* error,
                                 const redisReply* reply);

void uvs__redis_error_clear(uvs__redis_error_t* error);

/* True for an error reply that begins with these whole words. */
bool uvs__redis_is_error(const redisReply* reply, const char* words);

/* Replaces control characters. Names come from users and servers, and none may
 * break a log line or steer a terminal. */
void uvs__redis_sanitize(char* text);

#endif
