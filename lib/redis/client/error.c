#include "redis/client/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

typedef struct {
  const char* words;
  int status;
  const char* advice;
} known_error_t;

/* The codes that Redis and Valkey can give to the commands of this library.
 * The rest of theirs (NOSCRIPT, EXECABORT, BUSYKEY, NOQUORUM and so on) answer
 * commands that it never sends. */
static const known_error_t known_errors[] = {
    {"WRONGPASS", UV_EACCES, ""},
    {"NOAUTH", UV_EACCES, ""},
    {"NOPERM", UV_EACCES, ""},
    {"DENIED", UV_EACCES, ""},
    {"WRONGTYPE", UV_EPROTOTYPE, ""},
    {"NOPROTO", UV_EPROTO, ""},
    {"CROSSSLOT",
     UV_EPROTO,
     "; give a node's streams one hash tag, as in {mail}:login and "
     "{mail}:news"},
    /* An add fails at once: holding it would only fill this process too. */
    {"OOM", UV_EPROTO, ""},

    /* The server is starting, occupied, or unable to store safely. */
    {"LOADING", UV_ENOTCONN, ""},
    {"BUSY", UV_ENOTCONN, ""},
    {"NOREPLICAS", UV_ENOTCONN, ""},
    {"MISCONF", UV_ENOTCONN, ""},
    {"ERR max number of clients", UV_ENOTCONN, ""},
    /* Another server is the primary now, or soon will be. */
    {"READONLY", UV_ENOTCONN, ""},
    {"REDIRECT", UV_ENOTCONN, ""},
    {"MASTERDOWN", UV_ENOTCONN, ""},
    {"UNBLOCKED", UV_ENOTCONN, ""},
    /* A cluster is moving a slot, or replacing a server. */
    {"MOVED", UV_ENOTCONN, ""},
    {"ASK", UV_ENOTCONN, ""},
    {"TRYAGAIN", UV_ENOTCONN, ""},
    {"CLUSTERDOWN", UV_ENOTCONN, ""},
    /* The next connection creates the group again. */
    {"NOGROUP", UV_ENOTCONN, ""},
};

static const known_error_t* classify(const redisReply* reply) {
  static const known_error_t unknown = {"an error", UV_EPROTO, ""};

  for (size_t i = 0; i < sizeof(known_errors) / sizeof(*known_errors); i++) {
    if (uvs__redis_is_error(reply, known_errors[i].words))
      return &known_errors[i];
  }
  return &unknown;
}

bool uvs__redis_is_error(const redisReply* reply, const char* words) {
  size_t size = strlen(words);

  return reply->type == REDIS_REPLY_ERROR &&
         strncmp(reply->str, words, size) == 0 &&
         (reply->str[size] == ' ' || reply->str[size] == '\0');
}

void uvs__redis_error_set(uvs__redis_error_t* error,
                          int status,
                          const char* format,
                          ...) {
  va_list args;

  if (error->status != 0)
    return;

  error->status = status;
  va_start(args, format);
  vsnprintf(error->text, sizeof(error->text), format, args);
  va_end(args);
}

void uvs__redis_error_from_code(uvs__redis_error_t* error, int code) {
  char text[128];

  /* The system's words are those that hiredis uses for its own failures. */
  if (strerror_r(-code, text, sizeof(text)) != 0)
    uv_strerror_r(code, text, sizeof(text));
  uvs__redis_error_set(error, UV_ENOTCONN, "%s", text);
}

void uvs__redis_error_from_reply(uvs__redis_error_t* error,
                                 const redisReply* reply,
                                 const char* command,
                                 const char* key) {
  const known_error_t* known = classify(reply);
  const char* why =
      reply->type == REDIS_REPLY_ERROR ? reply->str : "unexpected reply";

  if (key == NULL)
    uvs__redis_error_set(
        error, known->status, "%s: %s%s", command, why, known->advice);
  else
    uvs__redis_error_set(
        error, known->status, "%s \"%.200s\": %s", command, key, why);
}

void uvs__redis_error_from_login(uvs__redis_error_t* error,
                                 const redisReply* reply) {
  const known_error_t* known = classify(reply);

  uvs__redis_error_set(error,
                       known->status,
                       "HELLO: the login got %s (the server's own words are "
                       "left out, as they may quote the password)",
                       known->words);
}

void uvs__redis_error_clear(uvs__redis_error_t* error) {
  error->status = 0;
  error->text[0] = '\0';
}
