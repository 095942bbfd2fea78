/* The status line and headers of a response. */
#ifndef FILESERVER_HEAD_H
#define FILESERVER_HEAD_H

#include <stdint.h>
#include <uv.h>

typedef struct {
  int status;
  int metrics; /* the body is those, and no file */
  uint64_t length;
  int compressed;
  int keep_alive;
  char text[384];
} head_t;

/* Fill in `head->text` from the other members, and return it. */
uv_buf_t head_format(head_t* head);

/* The status that answers a UV_E* error. */
int head_status_for(int err);

#endif
