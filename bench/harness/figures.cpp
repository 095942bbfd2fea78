/* What was measured, as a table and as CSV. */
#include "harness/report.hpp"
#include "harness/text.hpp"

/* The median, half the range as a share of it, and the CPU time. */
static std::string describe(const Cell& cell) {
  if (std::isnan(cell.median))
    return "FAILED";
  std::string text = number(cell.median);
  if (cell.max > cell.min && cell.median != 0)
    text +=
        " ±" +
        number(std::round(50 * (cell.max - cell.min) / std::abs(cell.median))) +
        "%";
  if (!std::isnan(cell.cpu))
    text += " (" + number(cell.cpu) + ")";
  return text;
}

void print_figures(const Results& results) {
  std::vector<Line> lines = {{"case", "unit"}};
  for (const Cell& cell : results.front().cells)
    lines.front().push_back(cell.name);
  for (const Result& result : results) {
    lines.push_back({result.name, result.row.unit});
    for (const Cell& cell : result.cells)
      lines.back().push_back(describe(cell));
  }
  print_table(lines);
}

void write_csv(FILE* file, const Results& results) {
  fputs("case,unit,contestant,peer,median,min,max,cpu,ratio\n", file);
  for (const Result& result : results)
    for (const Cell& cell : result.cells)
      fprintf(file, "%s,%s,%s,%d,%g,%g,%g,%g,%g\n", result.name.c_str(),
              result.row.unit.c_str(), cell.name.c_str(), cell.peer ? 1 : 0,
              cell.median, cell.min, cell.max, cell.cpu,
              cell.median / result.cells.front().median);
}
