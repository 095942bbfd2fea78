/* How long after its deadline a timer fires. Below zero, it fired early. */
#include "drivers/churn.hpp"
#include "workloads/table.hpp"

template <class Timers>
static void time_lateness(Timers& timers) {
  constexpr size_t kPending = 100'000;
  constexpr size_t kProbes = 1000;
  static std::vector<int64_t> times;
  static Timers& loop = timers;

  struct Probe : Timers::Timer {
    int64_t due;

    void fire() {
      times.push_back(now() - due);
      if (times.size() == kProbes)
        loop.stop();
    }
  };

  std::vector<uint32_t> delays = distant_delays(kPending);
  std::vector<Distant<Timers>> distant(kPending);
  timers.run([&] {
    for (size_t i = 0; i < kPending; i++) {
      timers.init(&distant[i]);
      timers.start(&distant[i], delays[i]);
    }
    timers.stop();
  });

  /* A second run, as the peers count delays from the time a run began. */
  std::vector<Probe> probes(kProbes);
  times.reserve(kProbes);
  Stopwatch watch;
  timers.run([&] {
    for (size_t i = 0; i < kProbes; i++) {
      uint32_t ms = 10 + delays[i] % 200;
      timers.init(&probes[i]);
      probes[i].due = now() + ms * kMs;
      timers.start(&probes[i], ms);
    }
  });
  require(times.size() == kProbes, "a timer did not fire");
  finish(percentiles(times, watch.cpu()));
}

Cases workloads::lateness() {
  return {
      {"100k",
       every_timer([](auto&& timers) { time_lateness(timers); }),
       {{"ns p50"}, {"ns p99", &Sample::p99}, {"ns least", &Sample::least}}}};
}
