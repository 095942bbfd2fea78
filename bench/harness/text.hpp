/* Numbers and Markdown tables that also read well in a terminal. */
#pragma once

#include <glib.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

/* Three significant digits, or all that come before the point. */
inline std::string number(double value) {
  g_autofree char* text =
      g_strdup_printf(std::abs(value) < 999 ? "%.3g" : "%.0f", value);
  return text;
}

using Line = std::vector<std::string>;

/* The first line is the header. */
inline void print_table(std::vector<Line> lines) {
  auto length = [](const std::string& text) {
    return static_cast<size_t>(g_utf8_strlen(text.c_str(), -1));
  };
  std::vector<size_t> widths(lines.front().size());
  for (const Line& line : lines)
    for (size_t i = 0; i < line.size(); i++)
      widths[i] = std::max(widths[i], length(line[i]));

  Line rule;
  for (size_t width : widths)
    rule.emplace_back(width, '-');
  lines.insert(lines.begin() + 1, rule);

  for (const Line& line : lines) {
    for (size_t i = 0; i < line.size(); i++)
      printf("| %s%*s ", line[i].c_str(),
             static_cast<int>(widths[i] - length(line[i])), "");
    puts("|");
  }
  puts("");
  fflush(stdout);
}
