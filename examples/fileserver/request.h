/* A connection's input, parsed by llhttp one request at a time. */
#ifndef FILESERVER_REQUEST_H
#define FILESERVER_REQUEST_H

#include <llhttp.h>
#include <uv.h>

#include "syntax.h"

enum { REQUEST_MAX = 16 * 1024 }; /* request line, headers and body together */

typedef struct {
  int status; /* 0 while incomplete, then 200 or the error that it deserves */
  int head_only;
  int keep_alive;
  const char* path; /* with status 200 */
  encodings_t encodings;
} request_t;

/* The current request starts at `bytes[0]`, and pipelined ones may follow. */
typedef struct {
  request_t request;
  llhttp_t parser;
  uv_buf_t target, field, value; /* within `bytes` */
  int past_method;
  int past_headers;
  int unknown_method;
  int hosts;      /* Host headers */
  int bad_header; /* one that llhttp lets through */
  expectations_t expectations;
  size_t parsed;
  size_t filled;
  char bytes[REQUEST_MAX];
} input_t;

/* Drop the current request and start on the next; also for a zeroed `input`. */
void input_next(input_t* input);

/* Parse what has been filled in since. NULL until the request is complete or
 * beyond hope, and the same request from then on. `ended`: no more will come.
 */
const request_t* input_parse(input_t* input, int ended);

#endif
