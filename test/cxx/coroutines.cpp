/* What C++20 adds: co_await and std::stop_token. */
#include <thread>

#include "support.hpp"

/* It notes what a co_await threw, and rethrows. */
static uvs::future<int> await(uvs::future<int> awaited, int* error = nullptr) {
  tracked frame;

  try {
    co_return co_await awaited;
  } catch (const uvs::error& failure) {
    if (error != nullptr)
      *error = failure.status();
    throw;
  }
}

static uvs::future<std::string> quote(uvs::executor pool, std::string order) {
  tracked frame;
  int count = co_await uvs::run(pool, [&] { return std::stoi(order); });
  auto prices = uvs::all(give(pool, 3 * count), give(pool, 5));
  auto [goods, postage] = co_await uvs::timeout(pool, std::move(prices), 1h);

  co_await uvs::sleep(pool, 1ms);
  REQUIRE_EQ(uvs_current_thread(), -1);
  co_return std::to_string(goods + postage);
}

TEST(a_request_succeeds_throws_or_is_cancelled_within_one_run_of_the_loop) {
  fixture fx;
  auto good = quote(fx.pool, "4");
  auto bad = quote(fx.pool, "four");
  auto dropped = quote(fx.pool, "1");
  bool invalid = false;

  dropped.cancel();
  run_loop();
  REQUIRE(good.get() == "17");
  REQUIRE_EQ(ERROR_OF(dropped.get()), UV_ECANCELED);
  try {
    bad.get();
  } catch (const std::invalid_argument&) {
    invalid = true;
  }
  REQUIRE(invalid);
}

static uvs::future<int> at_once(int number, tracked) {
  if (number < 0)
    throw oops{number};
  co_return number;
}

TEST(one_that_never_suspends_is_ready_when_it_returns) {
  REQUIRE_EQ(at_once(1, {}).get(), 1);
  REQUIRE_EQ(oops_of(at_once(-2, {})), -2);
  REQUIRE_EQ(tracked::alive, 0);
}

static uvs::future<> stay_on(uvs::executor home, uvs::executor other) {
  co_await uvs::resume_on(home);
  for (int i = 0; i < 3; i++) {
    REQUIRE(uvs::this_executor() == home);
    co_await uvs::resume_on(home);
    REQUIRE(uvs::this_executor() == home);
    REQUIRE_EQ(co_await await(give(other, i)), i);
    REQUIRE(uvs::this_executor() == home);
    co_await uvs::resume_on(other);
    REQUIRE(uvs::this_executor() == other);
    co_await uvs::resume_on(home);
  }
}

TEST(it_comes_back_to_each_kind_of_executor) {
  fixture fx;
  uvs::scheduler own({.flags = UVS_OWN_HOST, .threads = 1});
  uvs::unique_executor serial = fx.sched.serial();
  uvs::unique_executor limited = fx.sched.limited({.concurrency = 1});
  uvs::executor homes[] = {fx.pool,
                           fx.sched.worker(0),
                           fx.sched.host(),
                           serial,
                           limited,
                           own.host()};

  for (uvs::executor home : homes)
    result_of(stay_on(home, fx.sched.worker(1)));

  uvs::unique_executor attached = uvs::attach(uv_default_loop());
  result_of(stay_on(attached, fx.pool));
}

TEST(a_cancel_goes_down_through_coroutines_and_waits_for_the_running_function) {
  fixture fx;
  latch started, asked, release;
  int inner = 0, outer = 0;
  auto work = uvs::run(fx.pool, [&] {
    started.open();
    while (!uvs::cancelled())
      uv_sleep(1);
    asked.open();
    release.wait();
    return 1;
  });
  auto result = await(await(std::move(work), &inner), &outer);

  started.wait();
  result.cancel();
  asked.wait();
  result_of(give(fx.sched.host(), 0)); /* the loop has had its chance */
  REQUIRE_EQ(tracked::alive, 2);
  release.open();
  REQUIRE_EQ(ERROR_OF(result_of(std::move(result))), UV_ECANCELED);
  REQUIRE_EQ(tracked::alive, 0);
  REQUIRE(inner == UV_ECANCELED && outer == UV_ECANCELED);
}

static uvs::future<int> count_throws(uvs::executor pool,
                                     const latch* cancelled,
                                     latch* running) {
  int throws = 0;

  co_await uvs::resume_on(pool);
  co_await give(pool, 0);
  running->open();
  cancelled->wait();
  for (int i = 0; i < 4; i++) {
    try {
      if (i % 2 == 0)
        co_await uvs::sleep(pool, uvs::forever);
      else
        co_await uvs::resume_on(pool);
    } catch (const uvs::error& failure) {
      throws += failure.status() == UV_ECANCELED;
    }
  }
  co_return throws;
}

TEST(after_a_cancel_every_co_await_throws_and_what_it_returns_stands) {
  fixture fx;
  latch cancelled, running;
  auto result = count_throws(fx.pool, &cancelled, &running);

  running.wait();
  result.cancel();
  cancelled.open();
  REQUIRE_EQ(result_of(std::move(result)), 4);
}

static uvs::future<int> hop_to(uvs::executor where, int times, int* threw_on) {
  tracked frame;

  try {
    for (int i = 0; i != times; i++)
      co_await uvs::resume_on(where);
  } catch (const uvs::error&) {
    *threw_on = uvs_current_thread();
    throw;
  }
  co_return times;
}

TEST(a_timeout_ends_a_coroutine_that_only_yields) {
  fixture fx(1);
  int threw_on = -2;
  auto endless = uvs::timeout(fx.pool, hop_to(fx.pool, -1, &threw_on), 5ms);

  REQUIRE_EQ(ERROR_OF(result_of(std::move(endless))), UV_ETIMEDOUT);
  while (tracked::alive > 0)
    uv_sleep(1);
  REQUIRE_EQ(threw_on, 0);
}

TEST(a_full_queue_refuses_a_hop_but_never_a_resumption) {
  fixture fx(1, 1);
  uvs::promise<int> promise;
  auto parked = uvs::run(fx.pool, [&] { return await(promise.get_future()); });
  int threw_on = -2;

  while (tracked::alive == 0)
    uv_sleep(1);
  auto blocker = until_cancelled(fx.pool);
  auto queued = hop_to(fx.pool, 1, &threw_on);
  REQUIRE_EQ(ERROR_OF(hop_to(fx.pool, 1, &threw_on).get()), UV_EAGAIN);
  REQUIRE_EQ(threw_on, -1);

  promise.set_value(3);
  queued.cancel();
  blocker.cancel();
  REQUIRE_EQ(result_of(std::move(parked)), 3);
  REQUIRE_EQ(ERROR_OF(result_of(std::move(queued))), UV_ECANCELED);
  REQUIRE_EQ(threw_on, 0);
}

TEST(with_no_executor_it_throws_once_the_awaited_work_has_ended) {
  fixture fx;
  uvs::future<int> result;
  latch started, release;
  auto work = uvs::run(fx.pool, [&] {
    started.open();
    release.wait();
    return 1;
  });

  started.wait();
  std::thread([&] { result = await(std::move(work)); }).join();
  REQUIRE_EQ(tracked::alive, 1);
  release.open();
  REQUIRE_EQ(ERROR_OF(result_of(std::move(result))), UV_EINVAL);
  REQUIRE_EQ(ERROR_OF(await({}).get()), UV_EINVAL);
}

TEST(a_lambda_that_is_a_coroutine_keeps_its_captures) {
  fixture fx;
  auto held = std::make_shared<int>();
  std::weak_ptr<int> seen = held;
  auto body = [&, kept = std::move(held)]() -> uvs::future<bool> {
    co_await uvs::sleep(fx.pool, 1ms);
    co_return seen.expired();
  };

  REQUIRE(!result_of(uvs::run(fx.pool, std::move(body))));
  REQUIRE(seen.expired());
}

static uvs::future<int> add_up(const uvs::shared_future<int>& one, int times) {
  int sum = 0;

  for (int i = 0; i < times; i++)
    sum += co_await one;
  co_return sum;
}

TEST(a_long_loop_of_awaits_uses_no_stack) {
  fixture fx;
  uvs::shared_future<int> one(give(fx.pool, 1));

  REQUIRE_EQ(result_of(add_up(one, 20000)), 20000);
}

static uvs::future<> die_on(uvs::executor pool, bool after_an_await) {
  tracked frame;

  co_await uvs::resume_on(pool);
  if (after_an_await)
    co_await give(pool, 0);
  thread_exit();
}

TEST_EACH(a_thread_may_exit_inside_it, 2) {
  fixture fx;

  REQUIRE_EQ(ERROR_OF(result_of(die_on(fx.pool, _i == 1))), UV_ESRCH);
  /* Elsewhere an exit may unwind nothing, and the frame is then left as it is.
   */
  if (!HAS_GLIBC)
    tracked::alive = 0;
}

static uvs::future<> keep_context(uvs::executor pool, uint64_t id) {
  REQUIRE_EQ(uvs_context(), id);
  for (int i = 0; i < 6; i++) {
    /* Twice in a row, as the second hop is a yield. */
    if (i % 3 < 2)
      co_await uvs::resume_on(pool);
    else
      REQUIRE_EQ(co_await uvs::run(pool, uvs_context), id);
    REQUIRE_EQ(uvs_context(), id);
    uvs_context_set(++id);
  }
  co_await uvs::sleep(pool, 1ms);
  REQUIRE_EQ(uvs_context(), id);
}

TEST(the_context_follows_it) {
  fixture fx;

  uvs_context_set(100);
  auto first = keep_context(fx.pool, 100);
  uvs_context_set(200);
  auto second = keep_context(fx.pool, 200);
  uvs_context_set(7);
  result_of(std::move(first));
  result_of(std::move(second));
  REQUIRE_EQ(uvs_context(), 7);
}

TEST(a_draining_close_lets_it_finish) {
  fixture fx(2, 0, UVS_DRAIN);
  auto result = quote(fx.pool, "2");

  fx.close(uvs::forever);
  run_loop();
  REQUIRE(result.get() == "11");
}

/* It goes on until something throws, and counts how often it ends. */
static uvs::future<int> wander(const std::vector<uvs::executor>* places,
                               size_t step,
                               std::atomic<int>* steps,
                               std::atomic<int>* ends) {
  tracked frame;

  try {
    for (;; step = step * 5 + 1) {
      uvs::executor place = (*places)[(step >> 4) % places->size()];

      if ((step >> 8) % 3 == 0)
        co_await uvs::resume_on(place);
      else if ((step >> 8) % 3 == 1)
        co_await await(give(place, 0));
      else
        co_await uvs::timeout(place, give(place, 0), 1h);
      ++*steps;
    }
  } catch (const uvs::error&) {
    ++*ends;
    throw;
  }
}

TEST_EACH(each_frame_ends_once_through_a_cancel_a_close_or_a_full_queue, 4) {
  for (size_t round = 0; round < 10; round++) {
    fixture fx(2, _i == 3 ? 8 : 0);
    uvs::unique_executor serial = fx.sched.serial();
    std::vector<uvs::executor> places = {
        fx.pool, fx.sched.worker(1), fx.sched.host(), serial};
    std::vector<uvs::future<int>> results;
    std::atomic<int> steps = 0, ends = 0;

    for (size_t i = 0; i < 30; i++)
      results.push_back(wander(&places, 977 * (30 * round + i), &steps, &ends));
    while (steps < 200 && ends < 30)
      uv_run(uv_default_loop(), UV_RUN_NOWAIT);

    if (_i == 0) {
      for (auto& result : results)
        result.cancel();
    } else {
      fx.close(_i == 1 ? 0h : uvs::forever);
    }
    for (auto& result : results) {
      settle(result);
      REQUIRE(result.status() < 0);
    }
    REQUIRE_EQ(ends, 30);
    REQUIRE_EQ(tracked::alive, 0);
  }
}

TEST(a_stop_token_cancels_a_future) {
  fixture fx;
  std::stop_source stop;
  auto endless = await(until_cancelled(fx.pool));
  auto result = uvs::cancel_on(stop.get_token(), std::move(endless));

  REQUIRE_EQ(result_of(uvs::cancel_on(stop.get_token(), give(fx.pool, 1))), 1);
  stop.request_stop();
  REQUIRE_EQ(ERROR_OF(result_of(std::move(result))), UV_ECANCELED);
}

TEST(a_cancel_stops_the_token_of_a_function_that_holds_the_only_thread) {
  fixture fx(1);
  latch started;
  auto work = [&](const std::stop_token& token) {
    if (!started.is_open())
      return token.stop_requested() ? -1 : 1;

    latch stopped;
    std::stop_callback on_stop(token, [&] { stopped.open(); });
    tracked waiting;
    stopped.wait();
    return 2;
  };

  REQUIRE_EQ(result_of(uvs::run(fx.pool, work)), 1);
  started.open();
  auto result = uvs::run(fx.pool, work);
  while (tracked::alive == 0)
    uv_sleep(1);
  result.cancel();
  REQUIRE_EQ(ERROR_OF(result_of(std::move(result))), UV_ECANCELED);
}
