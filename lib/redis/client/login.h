/* The HELLO with which each connection begins. */
#ifndef UVS_REDIS_CLIENT_LOGIN_H
#define UVS_REDIS_CLIENT_LOGIN_H

#include "redis/client/command.h"
#include "redis/client/error.h"

typedef struct {
  const char* username;                 /* NULL: "default" */
  const char* password;                 /* NULL: none */
  uvs_redis_credentials_cb credentials; /* instead of those two, or NULL */
  void* data;
  int32_t database;
  bool needs_primary; /* a Sentinel's answer may be out of date */
} uvs__redis_login_t;

void uvs__redis_login_command(const uvs__redis_login_t* login,
                              uvs__redis_command_t* command,
                              uvs__redis_error_t* error);
/* Sets the error unless the reply is from a server that will do. */
void uvs__redis_login_check(const uvs__redis_login_t* login,
                            const redisReply* reply,
                            uvs__redis_error_t* error);

#endif
