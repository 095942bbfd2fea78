/* What a workload declares: who runs, what is reported, and the bars. */
#pragma once

#include <functional>
#include <string>
#include <vector>

/* What one process measured. Less is better throughout. */
struct Sample {
  double figure = 0; /* a mean, a median or a count */
  double cpu = 0;    /* CPU time per operation, in the figure's unit */
  double p99 = 0;
  double least = 0;
};

/* `run` has a process to itself, and ends it with finish(). */
struct Entry {
  std::string name;
  std::function<void()> run;
  bool peer = false; /* an alternative to uvsched, not a yardstick */
};
using Entries = std::vector<Entry>;

inline constexpr const char* kBestPeer = "the best peer";

/* A condition on the first entry's median. */
struct Bar {
  enum { kFaster, kAtMost, kLimit } kind;
  double factor;
  std::string than = {}; /* an entry's name, or kBestPeer */
  std::string over = {}; /* an entry whose median is subtracted first */
};

inline Bar faster(double factor, const char* than) {
  return {Bar::kFaster, factor, than};
}

inline Bar at_most(double factor, const char* than, const char* over = "") {
  return {Bar::kAtMost, factor, than, over};
}

inline Bar limit(double most) {
  return {Bar::kLimit, most};
}

/* One line of the table. */
struct Row {
  std::string unit = "ns";
  double Sample::*field = &Sample::figure;
  std::vector<Bar> must = {};
  std::vector<Bar> goal = {};
};

/* Entries that are sampled together, in shuffled order. */
struct Case {
  std::string name;
  Entries entries; /* the first is the one that is judged */
  std::vector<Row> rows = {Row{}};
  bool timed = true; /* a count needs one sample and shows no CPU time */
};
using Cases = std::vector<Case>;

inline std::string with_threads(int threads) {
  return std::string("m").append(std::to_string(threads));
}
