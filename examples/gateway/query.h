/* What a client asks for: {"user": 7, "days": 30}. */
#ifndef GATEWAY_QUERY_H
#define GATEWAY_QUERY_H

#include <uv.h>

typedef struct {
  int64_t user;
  int64_t days; /* of orders to list; the work grows with it */
} query_t;

/* UV_EINVAL if it is not such an object. */
int query_parse(uv_buf_t text, query_t* query);

#endif
