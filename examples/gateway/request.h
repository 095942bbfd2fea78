/* One request, as handler.c and handler.cpp see it. */
#ifndef GATEWAY_REQUEST_H
#define GATEWAY_REQUEST_H

#include <uvsched.h>

#include "page.h"

/* It stays valid until request_reply(). */
typedef struct {
  uvs_executor_t* loop; /* the connection's */
  uvs_executor_t* tenant;
  uint64_t timeout_ms; /* for the lookups */
  uv_buf_t body;
} request_t;

/* On the loop. Sees to it that request_reply() is called once, but never inside
 * this call, unless it returns an error. `*flow` is cancelled if the client
 * leaves. */
int handler_start(uvs_future_t** flow, request_t* request);

/* On the loop. It takes over the page, which is NULL after a failure. */
void request_reply(request_t* request, int status, page_t* page);

#endif
