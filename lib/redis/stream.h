/* A stream that the node takes jobs from. */
#ifndef UVS_REDIS_STREAM_H
#define UVS_REDIS_STREAM_H

#include <stdbool.h>

#include "uvsched/redis.h"

enum {
  UVS__REDIS_MAX_STREAMS = 256,
  UVS__REDIS_MAX_BATCH = 1024, /* entries in one command */
  UVS__REDIS_ID_SIZE = 42      /* two 64-bit numbers, a dash and a NUL */
};

/* The search for idle entries, which claim.c writes. */
typedef struct {
  bool done;                      /* until the next tick */
  char after[UVS__REDIS_ID_SIZE]; /* where it goes on; "" at the start */
} uvs__redis_scan_t;

/* How much to ask for at once, which delivery.c writes. */
typedef struct {
  size_t extra; /* entries beyond the first */
} uvs__redis_batch_t;

typedef struct {
  /* Constant once the node is open. */
  uvs_redis_t* node;
  const char* name;
  const char* dead_letter;
  int32_t priority;

  uvs__redis_scan_t scan;
  uvs__redis_batch_t batch;
} uvs__redis_stream_t;

#endif
