/* Seeded randomness. Each thread and each task has its own generator, so a seed
 * fixes what they try, though not how they interleave. */
#ifndef TEST_STRESS_RNG_H
#define TEST_STRESS_RNG_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t state;
} rng_t;

/* SplitMix64. */
static inline uint64_t rng_bits(rng_t* rng) {
  uint64_t bits = rng->state += UINT64_C(0x9e3779b97f4a7c15);

  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

/* 0 to bound - 1. */
static inline int rng_below(rng_t* rng, int bound) {
  return (int) (rng_bits(rng) % (uint64_t) bound);
}

static inline bool one_in(rng_t* rng, int times) {
  return rng_below(rng, times) == 0;
}

static inline rng_t rng_split(rng_t* rng) {
  return (rng_t){rng_bits(rng)};
}

#endif
