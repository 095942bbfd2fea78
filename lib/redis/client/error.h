/* What went wrong, as a status for programs and a line for people.
 *
 * The status is UV_ENOTCONN for all that may pass by itself, here or on the
 * server. Any other status needs an operator. */
#ifndef UVS_REDIS_CLIENT_ERROR_H
#define UVS_REDIS_CLIENT_ERROR_H

#include <hiredis.h>
#include <stdbool.h>

#include "os/compiler.h"

enum { UVS__REDIS_ERROR_SIZE = 512 };

typedef struct {
  int status;                       /* 0: none */
  char text[UVS__REDIS_ERROR_SIZE]; /* any bytes: report.c escapes them */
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

#endif
