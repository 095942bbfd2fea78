/* The heavy work. */
#ifndef NODE_PRIMES_H
#define NODE_PRIMES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint32_t limit;
  uint32_t next;  /* starts at 0 */
  uint32_t count; /* of the primes below `next` */
} primes_t;

/* Counts for a few milliseconds at most. False once `limit` is reached. */
bool primes_step(primes_t* primes);

#endif
