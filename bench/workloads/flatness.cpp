/* uvsched against itself at a tenth of the size. */
#include "drivers/churn.hpp"
#include "drivers/flood.hpp"
#include "workloads/table.hpp"

static void with_tasks(size_t count) {
  Uvsched pool(2);
  flood(pool, {.tasks = count, .rounds = 2'000'000 / count});
}

static void with_timers(size_t count) {
  UvschedTimers timers;
  churn(timers, count);
}

static void with_producers(size_t count) {
  Uvsched pool(2);
  flood(pool, {.producers = count});
}

static void with_serials(size_t count) {
  Uvsched pool(2);
  std::vector<uvs_executor_t*> serials(count);
  for (uvs_executor_t*& serial : serials)
    check(uvs_serial_create(&serial, pool.sched));

  Flood shape;
  std::vector<uvs_task_t> tasks(shape.tasks);
  flood_with(pool, shape, [&](size_t i) {
    check(uvs_post(serials[i % count], &tasks[i],
                   [](uvs_task_t*) { tally::add(); }));
  });
}

static Case tenfold(const char* name, void (*run)(size_t), size_t count) {
  return {name, {{"uvsched", [=] { run(count); }}, {"a_tenth", [=] {
                                                      run(count / 10);
                                                    }}}};
}

Cases workloads::flatness() {
  Case producers = tenfold("40_producers", with_producers, 40);
  producers.rows = {
      {.must = {faster(0.67, "a_tenth")}, .goal = {faster(1, "a_tenth")}}};
  return {tenfold("2m_tasks", with_tasks, 2'000'000),
          tenfold("1m_timers", with_timers, 1'000'000), producers,
          tenfold("100k_serials", with_serials, 100'000)};
}
