#include "base/histogram.h"

#include "base/time.h"

/* A bin includes its upper edge, as Prometheus's buckets do. */
static unsigned bin_of(uint64_t ns) {
  uint64_t digits = ns > 0 ? ns - 1 : 0;
  unsigned bin = 0;

  for (; digits >= 100; digits /= 10)
    bin += UVS__BINS_PER_DECADE;
  bin += (unsigned) digits;
  return bin < UVS__BINS ? bin : UVS__BINS - 1;
}

/* The harmonic mean of the edges is off by at most 1/21 from either. */
static double typical_ns(unsigned bin) {
  double unit = 1;

  if (bin < 100)
    return bin + 1;

  for (; bin >= 100; bin -= UVS__BINS_PER_DECADE)
    unit *= 10;
  return unit * 2 * bin * (bin + 1) / (2 * bin + 1);
}

static uint64_t count_in(const uvs_histogram_t* histogram, unsigned bin) {
  return atomic_load_explicit(&histogram->bins[bin], memory_order_relaxed);
}

static double sum_of(const uvs_histogram_t* histogram) {
  return atomic_load_explicit(&histogram->sum, memory_order_relaxed);
}

static void add_count(uvs_histogram_t* histogram, unsigned bin, uint64_t more) {
  atomic_store_explicit(&histogram->bins[bin],
                        count_in(histogram, bin) + more,
                        memory_order_relaxed);
}

static void add_sum(uvs_histogram_t* histogram, double more) {
  atomic_store_explicit(
      &histogram->sum, sum_of(histogram) + more, memory_order_relaxed);
}

void uvs__histogram_record(uvs_histogram_t* histogram, uint64_t ns) {
  add_count(histogram, bin_of(ns), 1);
  add_sum(histogram, (double) ns);
}

void uvs__histogram_add(uvs_histogram_t* total, const uvs_histogram_t* part) {
  for (unsigned bin = 0; bin < UVS__BINS; bin++)
    add_count(total, bin, count_in(part, bin));
  add_sum(total, sum_of(part));
}

uint64_t uvs_histogram_count_within(const uvs_histogram_t* histogram,
                                    uint64_t us) {
  unsigned last = bin_of(uvs__earlier(us, UVS__NEVER / UVS__US) * UVS__US);
  uint64_t count = 0;

  for (unsigned bin = 0; histogram != NULL && bin <= last; bin++)
    count += count_in(histogram, bin);
  return count;
}

uint64_t uvs_histogram_count(const uvs_histogram_t* histogram) {
  return uvs_histogram_count_within(histogram, UVS_FOREVER);
}

double uvs_histogram_sum_us(const uvs_histogram_t* histogram) {
  return histogram != NULL ? sum_of(histogram) / UVS__US : 0;
}

double uvs_histogram_quantile_us(const uvs_histogram_t* histogram, double q) {
  uint64_t count = uvs_histogram_count(histogram);
  /* In a variable, which rounds away the extra digits of 32-bit x86. */
  double rank = q * (double) count;
  uint64_t seen = 0;

  for (unsigned bin = 0; seen < count; bin++) {
    seen += count_in(histogram, bin);
    if (seen == count || (seen > 0 && (double) seen >= rank))
      return typical_ns(bin) / UVS__US;
  }
  return 0;
}
