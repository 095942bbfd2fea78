#include "redis/client/login.h"

#include <stdlib.h>
#include <string.h>

/* Before 7.0, a deleted entry stays pending however often it is claimed. */
enum { OLDEST_SERVER = 7 };

static void authenticate(uvs__redis_command_t* command,
                         const char* username,
                         const char* password) {
  UVS__REDIS_WORDS(
      command, "AUTH", username != NULL ? username : "default", password);
}

static void ask_for_credentials(const uvs__redis_login_t* login,
                                uvs__redis_command_t* command,
                                uvs__redis_error_t* error) {
  uvs_redis_credentials_t given = {.username = ""};
  int status = login->credentials(&given, login->data);
  char name[48];

  if (status < 0)
    uvs__redis_error_set(error,
                         UV_ENOTCONN,
                         "the credentials callback failed with %s",
                         uv_err_name_r(status, name, sizeof(name)));
  else if (memchr(given.username, '\0', sizeof(given.username)) == NULL ||
           memchr(given.password, '\0', sizeof(given.password)) == NULL)
    uvs__redis_error_set(
        error, UV_EACCES, "the credentials callback left a string with no NUL");
  else
    authenticate(command,
                 given.username[0] != '\0' ? given.username : NULL,
                 given.password);
}

void uvs__redis_login_command(const uvs__redis_login_t* login,
                              uvs__redis_command_t* command,
                              uvs__redis_error_t* error) {
  UVS__REDIS_WORDS(command, "HELLO", "2");
  if (login->credentials != NULL)
    ask_for_credentials(login, command, error);
  else if (login->password != NULL)
    authenticate(command, login->username, login->password);
}

/* From the reply's flat list of names and values. */
static const char* property(const redisReply* reply, const char* wanted) {
  for (size_t i = 0; i + 1 < reply->elements; i += 2) {
    const redisReply* name = reply->element[i];
    const redisReply* value = reply->element[i + 1];

    if (name->type == REDIS_REPLY_STRING && value->type == REDIS_REPLY_STRING &&
        strcmp(name->str, wanted) == 0)
      return value->str;
  }
  return NULL;
}

void uvs__redis_login_check(const uvs__redis_login_t* login,
                            const redisReply* reply,
                            uvs__redis_error_t* error) {
  bool has_secret = login->password != NULL || login->credentials != NULL;
  const char* role = property(reply, "role");
  const char* version = uvs__redis_is_error(reply, "ERR unknown command")
                            ? "5 or older"
                            : property(reply, "version");

  if (version == NULL && has_secret && reply->type == REDIS_REPLY_ERROR)
    uvs__redis_error_from_login(error, reply);
  else if (version == NULL)
    uvs__redis_error_from_reply(error, reply, "HELLO", NULL);
  else if (strtol(version, NULL, 10) < OLDEST_SERVER)
    uvs__redis_error_set(error,
                         UV_ENOTSUP,
                         "the server is too old: it has version %s, and 7.0 is "
                         "needed",
                         version);
  else if (login->needs_primary && role != NULL && strcmp(role, "master") != 0)
    uvs__redis_error_set(
        error, UV_ENOTCONN, "the server that Sentinel named is a replica");
}
