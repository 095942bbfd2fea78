/* Runs a case, each sample in a fresh process, and sums up its rows. */
#pragma once

#include "harness/workload.hpp"

/* One entry's samples of one row. NaN throughout if a sample failed. */
struct Cell {
  std::string name;
  bool peer;
  double median, min, max;
  double cpu; /* the median; NaN where it does not apply */
};

struct Result {
  std::string name; /* workload/case */
  Row row;
  std::vector<Cell> cells;
};
using Results = std::vector<Result>;

Results run_case(const Case& which, int samples);
