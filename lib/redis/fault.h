/* What went wrong, as a status for programs and a line for people. */
#ifndef UVS_REDIS_FAULT_H
#define UVS_REDIS_FAULT_H

#include <hiredis.h>
#include <stdbool.h>

#include "uvsched/future.h"

#define UVS__REDIS_PRINTF(string, first) \
  __attribute__((format(printf, string, first)))

/* The first cause stands: later ones are mostly its effects. */
typedef struct {
  int status; /* 0: none */
  char text[512];
} uvs__redis_fault_t;

void uvs__redis_fault(uvs__redis_fault_t* fault,
                      int status,
                      const char* format,
                      ...) UVS__REDIS_PRINTF(3, 4);

/* For an error reply, or one of the wrong shape. `key` may be NULL. */
void uvs__redis_fault_reply(uvs__redis_fault_t* fault,
                            const redisReply* reply,
                            const char* command,
                            const char* key);

/* Fail a future with the status, and a copy of the text as its value. */
void uvs__redis_fault_settle(const uvs__redis_fault_t* fault,
                             uvs_promise_t* promise);

/* True for an error reply that begins with these whole words. */
bool uvs__redis_is_error(const redisReply* reply, const char* words);

/* Names come from users and servers: none may break a line or steer a
 * terminal. */
void uvs__redis_mask(char* text);

#endif
