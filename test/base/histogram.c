#include "base/histogram.h"

#include "support/test.h"

static uvs_histogram_t histogram;

static void expect_near(double us, uint64_t ns) {
  REQUIRE(us * 1000 >= 0.95 * (double) ns && us * 1000 <= 1.05 * (double) ns);
}

TEST(an_empty_one_says_zero) {
  REQUIRE_EQ(uvs_histogram_count(&histogram), 0);
  REQUIRE(uvs_histogram_sum_us(&histogram) == 0);
  REQUIRE(uvs_histogram_quantile_us(&histogram, 0.5) == 0);
  REQUIRE_EQ(uvs_histogram_count(NULL), 0);
  REQUIRE(uvs_histogram_quantile_us(NULL, 0.5) == 0);
}

/* The values rise, so each is the largest so far. */
TEST(any_value_up_to_a_day_comes_back_within_5_percent) {
  for (uint64_t ns = 1; ns < UINT64_C(86400000000000); ns += ns / 300 + 1) {
    uvs__histogram_record(&histogram, ns);
    expect_near(uvs_histogram_quantile_us(&histogram, 1), ns);
  }
}

TEST(quantiles_follow_the_ranks_over_several_threads) {
  static uvs_histogram_t parts[3];
  static const double quantiles[] = {0.001, 0.25, 0.5, 0.9, 0.99, 0.999};

  for (uint64_t i = 1; i <= 10000; i++)
    uvs__histogram_record(&parts[i % 3], i * i);
  for (int i = 0; i < COUNT_OF(parts); i++)
    uvs__histogram_add(&histogram, &parts[i]);

  REQUIRE_EQ(uvs_histogram_count(&histogram), 10000);
  REQUIRE(uvs_histogram_sum_us(&histogram) == 333383335.0);
  for (int i = 0; i < COUNT_OF(quantiles); i++) {
    uint64_t rank = (uint64_t) (double) (quantiles[i] * 10000);

    expect_near(uvs_histogram_quantile_us(&histogram, quantiles[i]),
                rank * rank);
  }
  expect_near(uvs_histogram_quantile_us(&histogram, -1), 1);
  expect_near(uvs_histogram_quantile_us(&histogram, 2), 100000000);
}

TEST(a_round_limit_is_exact_and_inclusive) {
  uint64_t count = 0;

  for (uint64_t us = 1; us <= 100000000; us *= 10) {
    uvs__histogram_record(&histogram, us * 1000);
    uvs__histogram_record(&histogram, us * 1000 + 1);
    count += 2;
    REQUIRE_EQ(uvs_histogram_count_within(&histogram, us), count - 1);
  }
}

TEST(the_extremes_are_counted) {
  uvs__histogram_record(&histogram, 0);
  uvs__histogram_record(&histogram, UINT64_MAX);
  REQUIRE_EQ(uvs_histogram_count(&histogram), 2);
  REQUIRE_EQ(uvs_histogram_count_within(&histogram, 1), 1);
}
