/* Start many timers, move each once, and cancel them all. */
#pragma once

#include <random>

#include "contestants/timers.hpp"

/* The same for every contestant, and too far off to fire in a sample. */
inline std::vector<uint32_t> distant_delays(size_t count) {
  std::minstd_rand random(static_cast<uint32_t>(count));
  std::uniform_int_distribution<uint32_t> ms(60'000, 120'000);
  std::vector<uint32_t> delays(count);
  for (uint32_t& delay : delays)
    delay = ms(random);
  return delays;
}

template <class Timers>
struct Distant : Timers::Timer {
  void fire() { fail("a timer fired a minute early"); }
};

template <class Timers>
[[noreturn]] void churn(Timers& timers, size_t count) {
  std::vector<uint32_t> delays = distant_delays(2 * count);
  std::vector<Distant<Timers>> jobs(count);
  for (auto& job : jobs)
    timers.init(&job);

  Stopwatch watch;
  timers.run([&] {
    const uint32_t* delay = delays.data();
    for (auto& job : jobs)
      timers.start(&job, *delay++);
    for (auto& job : jobs)
      timers.move(&job, *delay++);
    require(!timers.empty(), "no timer is pending");
    for (auto& job : jobs)
      timers.cancel(&job);
  });
  Sample sample = watch.mean(count);
  require(timers.empty(), "a cancelled timer is still pending");
  finish(sample);
}
