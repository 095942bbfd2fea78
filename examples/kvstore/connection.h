/* The clients' sockets, on the default loop. */
#ifndef KVSTORE_CONNECTION_H
#define KVSTORE_CONNECTION_H

#include <uv.h>

int connection_accept(uv_stream_t* listener);

/* Take no more commands. Each closes once it has sent the replies it owes. */
void connection_stop_all(void);
/* In a second, close those whose clients still have not read them. */
void connection_close_stragglers(void);

#endif
