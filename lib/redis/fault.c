#include "redis/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char* words;
  int status;
} known_errors[] = {
    {"WRONGPASS", UV_EACCES},
    {"NOAUTH", UV_EACCES},
    {"NOPERM", UV_EACCES},
    {"DENIED", UV_EACCES},
    {"WRONGTYPE", UV_EPROTOTYPE},
    /* These pass with time, or with a connection to the new primary. */
    {"LOADING", UV_ENOTCONN},
    {"BUSY", UV_ENOTCONN},
    {"READONLY", UV_ENOTCONN},
    {"MASTERDOWN", UV_ENOTCONN},
    {"UNBLOCKED", UV_ENOTCONN},
    {"ERR max number of clients", UV_ENOTCONN},
};

void uvs__redis_mask(char* text) {
  for (char* c = text; *c != '\0'; c++)
    *c = (char) ((unsigned char) *c < ' ' || *c == '\x7f' ? '?' : *c);
}

bool uvs__redis_is_error(const redisReply* reply, const char* words) {
  size_t size = strlen(words);

  return reply->type == REDIS_REPLY_ERROR &&
         strncmp(reply->str, words, size) == 0 &&
         (reply->str[size] == ' ' || reply->str[size] == '\0');
}

void uvs__redis_fault(uvs__redis_fault_t* fault,
                      int status,
                      const char* format,
                      ...) {
  va_list args;

  if (fault->status != 0)
    return;

  fault->status = status;
  va_start(args, format);
  vsnprintf(fault->text, sizeof(fault->text), format, args);
  va_end(args);
  uvs__redis_mask(fault->text);
}

void uvs__redis_fault_reply(uvs__redis_fault_t* fault,
                            const redisReply* reply,
                            const char* command,
                            const char* key) {
  const char* why =
      reply->type == REDIS_REPLY_ERROR ? reply->str : "unexpected reply";
  int status = UV_EPROTO;

  for (size_t i = 0; i < sizeof(known_errors) / sizeof(*known_errors); i++) {
    if (uvs__redis_is_error(reply, known_errors[i].words))
      status = known_errors[i].status;
  }

  if (key == NULL)
    uvs__redis_fault(fault, status, "%s: %s", command, why);
  else
    uvs__redis_fault(fault, status, "%s \"%.200s\": %s", command, key, why);
}

void uvs__redis_fault_settle(const uvs__redis_fault_t* fault,
                             uvs_promise_t* promise) {
  uvs_promise_settle(promise, fault->status, strdup(fault->text), free);
}
