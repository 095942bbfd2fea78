#include "base/peak.h"

#include "support/test.h"

#define WINDOW UVS__PEAK_WINDOW_NS

TEST(a_value_lasts_for_one_window_at_least_and_two_at_most) {
  uvs__peak_t peak = {0};

  REQUIRE_EQ(uvs__peak_add(&peak, 9, 5 * WINDOW - 1), 9);
  REQUIRE_EQ(uvs__peak_add(&peak, 4, 5 * WINDOW), 9);
  REQUIRE_EQ(uvs__peak_add(&peak, 2, 6 * WINDOW - 1), 9);
  REQUIRE_EQ(uvs__peak_add(&peak, 1, 6 * WINDOW), 4);
  REQUIRE_EQ(uvs__peak_add(&peak, 0, 8 * WINDOW), 0);
}
