#include "primes.h"

enum { NUMBERS_PER_STEP = 1000 };

static bool is_prime(uint32_t number) {
  for (uint32_t divisor = 2; (uint64_t) divisor * divisor <= number;
       divisor++) {
    if (number % divisor == 0)
      return false;
  }
  return number >= 2;
}

bool primes_step(primes_t* primes) {
  for (int i = 0; i < NUMBERS_PER_STEP && primes->next < primes->limit; i++)
    primes->count += is_prime(primes->next++);
  return primes->next < primes->limit;
}
