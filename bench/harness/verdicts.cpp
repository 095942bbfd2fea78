/* Holds each row to its bars. A figure that is missing meets no bar. */
#include "harness/report.hpp"
#include "harness/text.hpp"

namespace {

struct Score {
  int met = 0;
  int bars = 0;
};

const Cell* best_peer(const Result& result) {
  const Cell* best = nullptr;
  for (const Cell& cell : result.cells) {
    if (cell.peer && std::isnan(cell.median))
      return &cell;
    if (cell.peer && (best == nullptr || cell.median < best->median))
      best = &cell;
  }
  return best;
}

double median_of(const Result& result, const std::string& name) {
  for (const Cell& cell : result.cells)
    if (name == kBestPeer ? &cell == best_peer(result) : name == cell.name)
      return cell.median;
  return NAN;
}

/* Against the best peer or, in a row with none, the first yardstick. */
std::string compare(const Result& result) {
  if (result.cells.size() < 2)
    return "";
  const Cell* peer = best_peer(result);
  const Cell& other = peer != nullptr ? *peer : result.cells[1];
  double ours = result.cells.front().median;
  if (!(ours > 0 && other.median > 0))
    return "";
  if (ours <= other.median)
    return number(other.median / ours) + "× faster than " + other.name;
  return number(ours / other.median) + "× SLOWER than " + other.name;
}

std::string judge(const Result& result, const Bar& bar, Score& score) {
  double ours = result.cells.front().median;
  if (!bar.over.empty())
    ours -= median_of(result, bar.over);
  double theirs = bar.kind == Bar::kLimit ? 1 : median_of(result, bar.than);
  bool is_speedup = bar.kind == Bar::kFaster;
  double ratio = is_speedup ? theirs / ours : ours / theirs;
  bool met = is_speedup ? ratio >= bar.factor : ratio <= bar.factor;

  score.bars++;
  score.met += met ? 1 : 0;
  std::string text = (met ? "met " : "MISSED ") + number(ratio) +
                     (is_speedup ? " (≥ " : " (≤ ") + number(bar.factor);
  if (bar.kind != Bar::kLimit)
    text += "× " + bar.than;
  return text + ")";
}

std::string judge(const Result& result,
                  const std::vector<Bar>& bars,
                  Score& score) {
  std::string text;
  for (const Bar& bar : bars)
    text += (text.empty() ? "" : "; ") + judge(result, bar, score);
  return text;
}

} // namespace

void print_verdicts(const Results& results) {
  Score musts;
  Score goals;
  std::vector<Line> lines = {{"case", "unit", "uvsched is", "must", "goal"}};
  for (const Result& result : results) {
    Line line = {result.name, result.row.unit, compare(result),
                 judge(result, result.row.must, musts),
                 judge(result, result.row.goal, goals)};
    if (!(line[2] + line[3] + line[4]).empty())
      lines.push_back(line);
  }
  if (lines.size() == 1)
    return;
  puts("### Verdicts\n");
  print_table(lines);
  printf("Met: %d of %d musts, %d of %d goals.\n", musts.met, musts.bars,
         goals.met, goals.bars);
}
