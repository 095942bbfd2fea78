/* What the load clients have in common. Each times a request from when it was
 * due, so a server that stalls cannot thin out its own bad samples. */
#ifndef EXAMPLES_LOAD_H
#define EXAMPLES_LOAD_H

#include <stddef.h>
#include <stdint.h>

#define NS_PER_S UINT64_C(1000000000)

uint64_t now_ns(void);
/* More exact than a loop's timer. */
void sleep_until(uint64_t ns);

/* A blocking socket to 127.0.0.1, whose reads give up after 30 seconds. */
int connect_to(int port);

/* By nearest rank. Sorts the latencies. */
double quantile_ms(uint64_t* latencies_ns, size_t count, size_t per_mille);

#endif
