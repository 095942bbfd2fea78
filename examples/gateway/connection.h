/* HTTP/1.1 connections, each with one request at a time: POST /TENANT. */
#ifndef GATEWAY_CONNECTION_H
#define GATEWAY_CONNECTION_H

#include <uv.h>

typedef struct {
  unsigned long accepted;
  unsigned long succeeded;
  unsigned long abandoned; /* by their client */
} totals_t;

extern totals_t totals;

int connection_accept(uv_stream_t* listener);
/* Closes the idle ones now, and the others after their reply. */
void connection_close_all(void);

#endif
