#include "harness/sampler.hpp"

#include <glib.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <optional>
#include <random>

using Samples = std::vector<Sample>;

static std::optional<Sample> spawn(const Case& which, const Entry& entry) {
  const char* argv[] = {"/proc/self/exe", "--sample", entry.name.c_str(),
                        which.name.c_str(), nullptr};
  g_autofree char* output = nullptr;
  g_autoptr(GError) error = nullptr;
  int status = 0;
  Sample sample;
  if (g_spawn_sync(nullptr, const_cast<char**>(argv), nullptr, G_SPAWN_DEFAULT,
                   nullptr, nullptr, &output, nullptr, &status, &error) &&
      g_spawn_check_wait_status(status, &error) &&
      /* NOLINTNEXTLINE(cert-err34-c): our own output, and counted */
      sscanf(output, "figure %lg cpu %lg p99 %lg least %lg", &sample.figure,
             &sample.cpu, &sample.p99, &sample.least) == 4)
    return sample;
  fprintf(stderr, "%s, %s: %s\n", which.name.c_str(), entry.name.c_str(),
          error != nullptr ? error->message : "no result");
  return std::nullopt;
}

/* Every round has each entry once, so a slow spell of the machine meets all of
 * them. An entry that fails drops out, and keeps no samples. */
static std::vector<Samples> collect(const Case& which, int rounds) {
  std::mt19937 random(std::random_device{}());
  std::vector<Samples> samples(which.entries.size());
  std::vector<size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < rounds; round++) {
    std::shuffle(order.begin(), order.end(), random);
    for (size_t i : order) {
      if (round > 0 && samples[i].empty())
        continue;
      if (std::optional<Sample> sample = spawn(which, which.entries[i]))
        samples[i].push_back(*sample);
      else
        samples[i].clear();
    }
  }
  return samples;
}

static std::vector<double> sorted(const Samples& samples,
                                  double Sample::*field) {
  std::vector<double> values;
  for (const Sample& sample : samples)
    values.push_back(sample.*field);
  std::sort(values.begin(), values.end());
  return values.empty() ? std::vector<double>{NAN} : values;
}

static double median(const std::vector<double>& values) {
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Results run_case(const Case& which, int samples) {
  std::vector<Samples> taken = collect(which, which.timed ? samples : 1);
  Results results;
  for (const Row& row : which.rows) {
    bool with_cpu = which.timed && row.field == &Sample::figure;
    Result result = {which.name, row, {}};
    for (size_t i = 0; i < taken.size(); i++) {
      std::vector<double> values = sorted(taken[i], row.field);
      result.cells.push_back(
          {which.entries[i].name, which.entries[i].peer, median(values),
           values.front(), values.back(),
           with_cpu ? median(sorted(taken[i], &Sample::cpu)) : NAN});
    }
    results.push_back(result);
  }
  return results;
}
