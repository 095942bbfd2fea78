/* The handler in C. A cancel of its last future travels up to every step. */
#include <stdlib.h>

#include "request.h"
#include "shared/program.h"
#include "store.h"

static int compress(uvs_future_t* self, uvs_future_t* timed, void* unused) {
  uvs_future_t* both = uvs_future_input(timed, 0);
  page_t* page = NULL;
  int err = uvs_future_status(timed);

  (void) unused;
  if (err == 0)
    err = page_compress(uvs_future_value(uvs_future_input(both, 0)),
                        uvs_future_value(uvs_future_input(both, 1)),
                        &page);
  uvs_future_set_value(self, page, free);
  return err;
}

static int parse_and_look_up(uvs_future_t* self, void* arg) {
  const request_t* req = arg;
  uvs_future_t* step[5] = {NULL};
  query_t query;
  int err = query_parse(req->body, &query);

  if (err == 0)
    err = store_start(&step[0], req->tenant, FIND_NAME, query);
  if (err == 0)
    err = store_start(&step[1], req->tenant, FIND_ORDERS, query);
  if (err == 0)
    err = uvs_future_all_ok(&step[2], step, 2);
  if (err == 0)
    err = uvs_future_timeout(&step[3], step[2], req->loop, req->timeout_ms);
  if (err == 0)
    err = uvs_future_then(&step[4], step[3], req->tenant, compress, NULL);
  if (err == 0)
    err = uvs_future_forward(self, step[4]);
  for (int i = 0; i < 5; i++)
    uvs_future_release(step[i]);
  return err;
}

static int reply(uvs_future_t* self, uvs_future_t* page, void* request) {
  (void) self;
  request_reply(request, uvs_future_status(page), uvs_future_take(page));
  return 0;
}

int handler_start(uvs_future_t** flow, request_t* req) {
  uvs_future_t* page = NULL;
  int err = uvs_future_run(&page, req->tenant, parse_and_look_up, req);

  if (err == 0)
    check(
        uvs_future_then(flow, page, req->loop, reply, req), "chain", "a reply");
  uvs_future_release(page);
  return err;
}
