/* Seeded randomness. Each thread and each errand has dice of its own, so a seed
 * fixes what they try, though not how they interleave. */
#ifndef TEST_STRESS_DICE_H
#define TEST_STRESS_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t state;
} dice_t;

/* SplitMix64. */
static inline uint64_t dice_bits(dice_t* dice) {
  uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15);

  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

/* 0 to sides - 1. */
static inline int roll(dice_t* dice, int sides) {
  return (int) (dice_bits(dice) % (uint64_t) sides);
}

static inline bool one_in(dice_t* dice, int times) {
  return roll(dice, times) == 0;
}

static inline dice_t new_dice(dice_t* dice) {
  return (dice_t){dice_bits(dice)};
}

#endif
