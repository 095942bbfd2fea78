/* A server's listening socket and signals, on the default loop. */
#ifndef EXAMPLES_SERVER_H
#define EXAMPLES_SERVER_H

#include <uv.h>

typedef int (*server_accept_cb)(uv_stream_t* listener);
typedef void (*server_stop_cb)(void);

/* Listen on 127.0.0.1, and return the port: the system picks one for 0. The
 * first SIGINT or SIGTERM closes the socket and calls `stop`. */
int server_listen(int port, server_accept_cb accept, server_stop_cb stop);

/* Run the loop until nothing is left to do, and close it. */
void server_run(void);

#endif
