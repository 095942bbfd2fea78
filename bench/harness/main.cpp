/* The command line: choose cases, then take one sample or print the report. */
#include <glib.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <cmath>

#include "harness/report.hpp"
#include "workloads/table.hpp"

namespace {

constexpr int kBadUsage = 2;
constexpr unsigned kSampleTimeoutSeconds = 30;

struct Workload {
  std::string name;
  const char* summary;
  Cases cases;
};
using Workloads = std::vector<Workload>;

Workloads all_workloads() {
#define LIST(name, summary) {#name, summary, workloads::name()},
  Workloads all = {WORKLOADS(LIST)};
#undef LIST
  for (Workload& workload : all)
    for (Case& each : workload.cases)
      each.name = workload.name + "/" + each.name;
  return all;
}

[[noreturn]] void refuse(const std::string& why) {
  fprintf(stderr, "%s. See --help. The workloads and their cases:\n",
          why.c_str());
  for (const Workload& workload : all_workloads()) {
    fprintf(stderr, "  %-11s %s\n%13s", workload.name.c_str(), workload.summary,
            "");
    for (const Case& each : workload.cases)
      fprintf(stderr, " %s", each.name.c_str());
    fputs("\n", stderr);
  }
  exit(kBadUsage);
}

/* Each name is a workload or a workload/case. None means all. */
Workloads choose(const std::vector<std::string>& names) {
  Workloads all = all_workloads();
  Workloads chosen;
  for (const std::string& name : names) {
    Workload workload = {};
    for (const Workload& candidate : all)
      if (candidate.name == name.substr(0, name.find('/')))
        workload = candidate;
    if (workload.name != name)
      std::erase_if(workload.cases,
                    [&](const Case& each) { return each.name != name; });
    if (workload.cases.empty())
      refuse("No workload '" + name + "'");
    chosen.push_back(workload);
  }
  return names.empty() ? all : chosen;
}

int take_sample(const Workloads& chosen, const std::string& contestant) {
  if (chosen.size() != 1 || chosen.front().cases.size() != 1)
    refuse("--sample needs exactly one case");
  const Entries& entries = chosen.front().cases.front().entries;
  alarm(kSampleTimeoutSeconds);
  for (const Entry& entry : entries)
    if (entry.name == contestant)
      entry.run();
  fprintf(stderr, "No contestant '%s'. This case has:", contestant.c_str());
  for (const Entry& entry : entries)
    fprintf(stderr, " %s", entry.name.c_str());
  fputs("\n", stderr);
  return kBadUsage;
}

bool any_failed(const Results& results) {
  for (const Result& result : results)
    for (const Cell& cell : result.cells)
      if (std::isnan(cell.median))
        return true;
  return false;
}

int report(const Workloads& chosen, int samples, const char* csv_path) {
  FILE* csv = fopen(csv_path, "we");
  if (csv == nullptr) {
    perror(csv_path);
    return EXIT_FAILURE;
  }
  printf("%u CPUs, libuv %s. Median of %d ± half the range (CPU time); less is "
         "better.\n\n",
         uv_available_parallelism(), uv_version_string(), samples);
  Results all;
  for (const Workload& workload : chosen) {
    printf("### %s: %s\n\n", workload.name.c_str(), workload.summary);
    fflush(stdout);
    Results results;
    for (const Case& each : workload.cases)
      for (const Result& result : run_case(each, samples))
        results.push_back(result);
    print_figures(results);
    all.insert(all.end(), results.begin(), results.end());
  }
  print_verdicts(all);
  write_csv(csv, all);
  return fclose(csv) != 0 || any_failed(all) ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace

int main(int argc, char** argv) {
  int samples = 7;
  g_autofree char* contestant = nullptr;
  g_autofree char* csv = nullptr;
  const GOptionEntry options[] = {
      {"samples", 'n', 0, G_OPTION_ARG_INT, &samples,
       "Samples of each contestant (7)", "N"},
      {"sample", 0, 0, G_OPTION_ARG_STRING, &contestant,
       "Take one sample of one case, in this process", "CONTESTANT"},
      {"csv", 0, 0, G_OPTION_ARG_FILENAME, &csv, "Also write the figures here",
       "FILE"},
      {}};
  g_autoptr(GOptionContext) parser =
      g_option_context_new("[WORKLOAD[/CASE]...]");
  g_autoptr(GError) error = nullptr;
  g_option_context_add_main_entries(parser, options, nullptr);
  if (!g_option_context_parse(parser, &argc, &argv, &error))
    refuse(error->message);
  if (samples < 1)
    refuse("--samples must be at least 1");

  Workloads chosen = choose({argv + 1, argv + argc});
  if (contestant != nullptr)
    return take_sample(chosen, contestant);
  return report(chosen, samples, csv != nullptr ? csv : "/dev/null");
}
