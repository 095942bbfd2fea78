/* What uvsched.hpp offers in C++17. */
#include "support.hpp"

#if HAS_FORK
#include <sys/wait.h>
#endif

TEST(a_result_may_be_move_only_and_is_given_once) {
  fixture fx;
  auto result = uvs::run(fx.pool, [held = std::make_unique<int>(7)]() mutable {
    REQUIRE(uvs_current_thread() >= 0);
    return std::move(held);
  });

  settle(result);
  REQUIRE_EQ(*result.get(), 7);
  REQUIRE_EQ(ERROR_OF(result.get()), UV_EALREADY);
  REQUIRE_EQ(ERROR_OF(uvs::future<int>().get()), UV_EINVAL);
}

TEST(an_exception_reaches_get_and_sets_the_status) {
  fixture fx;
  auto coded = uvs::run(fx.pool, [] { throw uvs::error(UV_ENOENT); });
  auto other = throw_on(fx.pool, 3);

  settle(coded);
  settle(other);
  REQUIRE_EQ(coded.status(), UV_ENOENT);
  REQUIRE_EQ(other.status(), UV_UNKNOWN);
  REQUIRE_EQ(oops_of(std::move(other)), 3);
  REQUIRE(uvs::error(UV_ETIMEDOUT).code() == std::errc::timed_out);
}

TEST(durations_round_up_and_saturate) {
  REQUIRE_EQ(uvs::duration(1ns).milliseconds(), 1);
  REQUIRE_EQ(uvs::duration(2000us).milliseconds(), 2);
  REQUIRE_EQ(uvs::duration(1.5s).milliseconds(), 1500);
  REQUIRE_EQ(uvs::duration(-1h).milliseconds(), 0);
  REQUIRE(uvs::duration(uvs::forever).milliseconds() == UVS_FOREVER);
}

TEST(a_function_is_destroyed_whether_it_ran_was_cancelled_or_was_refused) {
  fixture fx(1, 1);
  auto count = [held = tracked()] { return 1; };
  auto blocker = until_cancelled(fx.pool);
  auto waiting = uvs::run(fx.pool, count);

  REQUIRE_EQ(ERROR_OF(uvs::run(fx.pool, count)), UV_EAGAIN);
  REQUIRE_EQ(ERROR_OF(uvs::post(fx.pool, count)), UV_EAGAIN);
  REQUIRE_EQ(tracked::alive, 2);
  REQUIRE(waiting.cancel());
  REQUIRE_EQ(ERROR_OF(result_of(std::move(waiting))), UV_ECANCELED);
  REQUIRE_EQ(tracked::alive, 1);

  auto expired = uvs::run(fx.pool, count, {"late", UVS_PRIORITY_LOW, 1ms});
  REQUIRE_EQ(ERROR_OF(result_of(std::move(expired))), UV_ETIMEDOUT);
  blocker.cancel();
  REQUIRE_EQ(result_of(uvs::run(fx.pool, count)), 1);
  REQUIRE_EQ(tracked::alive, 1);
}

TEST(then_takes_a_value_or_the_future) {
  fixture fx;
  auto twice = [](int number) {
    REQUIRE_EQ(uvs_current_thread(), 1);
    return 2 * number;
  };
  auto recover = [](uvs::future<int> source) {
    return oops_of(std::move(source));
  };
  uvs::executor worker = fx.sched.worker(1);

  REQUIRE_EQ(result_of(give(fx.pool, 4).then(worker, twice)), 8);
  REQUIRE_EQ(oops_of(throw_on(fx.pool, 5).then(worker, twice)), 5);
  REQUIRE_EQ(result_of(throw_on(fx.pool, 6).then(fx.pool, recover)), 6);

  auto cancelled = until_cancelled(fx.pool).then(worker, twice);
  cancelled.cancel();
  REQUIRE_EQ(ERROR_OF(result_of(std::move(cancelled))), UV_ECANCELED);
}

TEST(a_refused_then_leaves_its_source) {
  fixture fx;
  uvs::promise<int> promise;
  auto source = promise.get_future();

  fx.close(0ms);
  REQUIRE_EQ(ERROR_OF(source.then(fx.pool, [](int) {})), UV_ESHUTDOWN);
  REQUIRE(promise.set_value(9));
  REQUIRE_EQ(source.get(), 9);
}

static uvs::future<int> count_down(uvs::executor pool, int left) {
  return uvs::run(pool, [pool, left, held = tracked()] {
    REQUIRE(tracked::alive < 64);
    return left > 0 ? count_down(pool, left - 1) : give(pool, 42);
  });
}

TEST(a_function_that_returns_a_future_is_followed) {
  fixture fx(1);
  auto pair = uvs::run(
      fx.pool, [&] { return uvs::all(give(fx.pool, 1), give(fx.pool, 2)); });

  REQUIRE(result_of(std::move(pair)) == std::make_tuple(1, 2));
  REQUIRE_EQ(result_of(count_down(fx.pool, 10000)), 42);
}

TEST(a_promise_settles_once_or_breaks) {
  uvs::promise<int> kept;
  uvs::promise<int> failed;
  auto result = kept.get_future();

  REQUIRE_EQ(ERROR_OF(kept.get_future()), UV_EALREADY);
  REQUIRE(!result.wait(1ms));
  REQUIRE(kept.set_value(1));
  REQUIRE(!kept.set_value(2));
  REQUIRE_EQ(result.get(), 1);
  REQUIRE(failed.set_exception(std::make_exception_ptr(oops{4})));
  REQUIRE_EQ(oops_of(failed.get_future()), 4);

  auto broken = uvs::promise<int>().get_future();
  REQUIRE_EQ(ERROR_OF(broken.get()), UV_EPIPE);
}

TEST(a_future_of_c_keeps_its_value) {
  static int value;
  uvs_promise_t* promise;
  uvs_future_t* handle;

  REQUIRE_OK(uvs_promise_create(&promise, &handle));
  auto adopted = uvs::adopt(handle);
  REQUIRE_OK(uvs_promise_settle(promise, UV_EIO, &value, nullptr));
  uvs_promise_release(promise);
  REQUIRE_EQ(ERROR_OF(adopted.get()), UV_EIO);
  REQUIRE(uvs_future_value(adopted.native_handle()) == &value);
}

TEST(get_blocks_a_task_but_never_a_loop) {
  fixture fx(1);
  uvs::promise<int> never;

  REQUIRE_EQ(ERROR_OF(never.get_future().get()), UV_EINVAL);
  REQUIRE_EQ(
      result_of(uvs::run(fx.pool, [&] { return give(fx.pool, 5).get(); })), 5);
}

TEST(all_gives_every_result_or_the_first_exception) {
  fixture fx;
  std::vector<uvs::future<int>> many;
  std::vector<uvs::future<>> none;

  many.push_back(give(fx.pool, 1));
  many.push_back(give(fx.pool, 2));
  auto [numbers, nothing] =
      result_of(uvs::all(uvs::all(std::move(many)), uvs::all(std::move(none))));
  REQUIRE(numbers == std::vector<int>({1, 2}));

  /* The fixture's close would wait for ever if the first were not cancelled. */
  auto endless = until_cancelled(fx.pool);
  REQUIRE_EQ(oops_of(uvs::all(std::move(endless), throw_on(fx.pool, 8))), 8);
}

TEST(any_gives_the_winner_though_a_loser_has_succeeded_since) {
  fixture fx;
  auto loser = until_cancelled(fx.pool);
  auto first =
      uvs::any(std::move(loser), throw_on(fx.pool, 1), give(fx.pool, 2));

  run_loop(); /* until all three have ended */
  REQUIRE_EQ(first.get(), 2);
  REQUIRE_EQ(oops_of(uvs::any(throw_on(fx.pool, 3), throw_on(fx.pool, 4))), 3);
  REQUIRE_EQ(ERROR_OF(uvs::any(std::vector<uvs::future<int>>())), UV_EINVAL);
}

TEST(a_timeout_passes_an_outcome_on_or_cancels) {
  fixture fx;
  auto late = uvs::timeout(fx.pool, until_cancelled(fx.pool), 1ms);

  REQUIRE_EQ(ERROR_OF(result_of(std::move(late))), UV_ETIMEDOUT);
  REQUIRE_EQ(result_of(uvs::timeout(fx.pool, give(fx.pool, 1), 1h)), 1);
  REQUIRE_EQ(oops_of(uvs::timeout(fx.pool, throw_on(fx.pool, 2), 1h)), 2);
}

TEST(the_timeout_of_one_user_leaves_a_shared_future_alone) {
  fixture fx;
  uvs::promise<int> lookup;
  uvs::shared_future<int> shared(lookup.get_future());
  auto patient = shared.shield();
  auto hasty = uvs::timeout(fx.pool, shared.shield(), 1ms);

  REQUIRE_EQ(ERROR_OF(result_of(std::move(hasty))), UV_ETIMEDOUT);
  REQUIRE(lookup.set_value(6));
  REQUIRE_EQ(patient.get(), 6);
  REQUIRE_EQ(shared.shield().get(), 6);

  uvs::shared_future<int> failed(throw_on(fx.pool, 7));
  REQUIRE_EQ(oops_of(failed.shield()), 7);
  REQUIRE_EQ(oops_of(failed.shield()), 7);
}

TEST(parallel_for_visits_each_index_once_or_throws) {
  fixture fx;
  std::vector<int> visits(1000);
  auto throwing = [held = tracked()](size_t begin, size_t end) {
    REQUIRE(end - begin <= 10);
    if (end > 500)
      throw oops{9};
  };

  result_of(uvs::parallel_for(fx.pool, 1000, [&](size_t i) { visits[i]++; }));
  REQUIRE(visits == std::vector<int>(1000, 1));
  REQUIRE_EQ(oops_of(uvs::parallel_for(fx.pool, 1000, throwing, 10)), 9);
  REQUIRE_EQ(tracked::alive, 1);
}

TEST(serial_and_limited_executors_finish_their_work_when_destroyed) {
  fixture fx;
  std::vector<int> order;
  uvs::unique_executor serial = fx.sched.serial();
  uvs::unique_executor limited = fx.sched.limited({"tenant", 1, 0, 0, 1});
  auto blocker = until_cancelled(limited);
  auto waiting = give(limited, 1);

  REQUIRE_EQ(ERROR_OF(give(limited, 2)), UV_EAGAIN);
  REQUIRE_EQ(result_of(give(fx.pool, 3)), 3);
  REQUIRE(!waiting.ready());

  for (int i = 0; i < 3; i++)
    uvs::post(serial, [&order, i] { order.push_back(i); });
  auto last = give(serial, 4);
  serial.close();
  limited.close();
  blocker.cancel();
  REQUIRE_EQ(result_of(std::move(waiting)), 1);
  REQUIRE_EQ(result_of(std::move(last)), 4);
  REQUIRE(order == std::vector<int>({0, 1, 2}));
}

TEST_EACH(a_destroyed_scheduler_leaves_no_task_running, 2) {
  uvs_options_t options{};
  uvs::future<int> running;
  uvs::future<int> waiting;

  options.threads = 1;
  options.flags = _i == 0 ? 0 : UVS_OWN_HOST;
  {
    uvs::scheduler sched(options);

    REQUIRE(uvs::this_executor() == (_i == 0 ? sched.host() : nullptr));
    REQUIRE(result_of(uvs::run(sched.host(), uvs::this_executor)) ==
            sched.host());
    running = until_cancelled(sched.pool());
    waiting = give(sched.pool(), 1);
  }
  REQUIRE(running.ready());
  run_loop();
  REQUIRE_EQ(waiting.status(), UV_ECANCELED);
  REQUIRE(!uvs::this_executor());
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}

TEST(a_thread_may_exit_inside_a_function) {
  fixture fx;
  auto dead = uvs::run(fx.pool, [held = tracked()] { thread_exit(); });

  REQUIRE_EQ(ERROR_OF(result_of(std::move(dead))), UV_ESRCH);
}

#if HAS_FORK
TEST(an_exception_from_a_post_terminates_before_it_reaches_c) {
  pid_t child = fork();
  int status;

  if (child == 0) {
    std::set_terminate([] { _exit(3); });
    try {
      uvs::scheduler sched;

      uvs::post(sched.host(), [] { throw oops{1}; });
      run_loop();
    } catch (...) {
    }
    _exit(0);
  }
  REQUIRE_EQ(waitpid(child, &status, 0), child);
  REQUIRE_EQ(WEXITSTATUS(status), 3);
}
#else
SKIP(an_exception_from_a_post_terminates_before_it_reaches_c, HAS_FORK)
#endif

TEST(file_calls_wait_for_their_executor_and_own_their_arguments) {
  fixture fx;
  uvs::unique_executor disk = fx.sched.serial();
  auto blocker = until_cancelled(disk);
  char pattern[] = "uvsched-test-XXXXXX";
  auto making = uvs::fs::call(disk, uv_fs_mkdtemp, pattern);

  pattern[0] = '\0';
  REQUIRE_EQ(result_of(give(fx.pool, 1)), 1);
  REQUIRE(!making.ready());
  blocker.cancel();

  std::string folder = result_of(std::move(making))->path;
  std::string path = folder + "/file";
  uv_file descriptor;
  {
    auto file = result_of(uvs::fs::open(disk, path, O_RDWR | O_CREAT));

    descriptor = file.native_handle();
    REQUIRE_EQ(result_of(file.write("one two")), 7);
    REQUIRE(result_of(file.read(100, 4)) == "two");
  }
  uv_fs_t req;
  REQUIRE_EQ(uv_fs_fstat(nullptr, &req, descriptor, nullptr), UV_EBADF);
  REQUIRE_EQ(result_of(uvs::fs::stat(disk, path)).st_size, 7);
  REQUIRE_EQ(ERROR_OF(result_of(uvs::fs::stat(disk, path + '\0'))), UV_EINVAL);
  result_of(uvs::fs::call(disk, uv_fs_unlink, path.c_str()));
  result_of(uvs::fs::call(disk, uv_fs_rmdir, folder.c_str()));
  REQUIRE_EQ(ERROR_OF(result_of(uvs::fs::open(disk, path, O_RDONLY))),
             UV_ENOENT);
}

/* By number only, so that nothing asks a name server. */
TEST(name_lookups_give_addresses_and_names) {
  fixture fx;
  addrinfo hints{};

  hints.ai_flags = AI_NUMERICHOST;
  auto list =
      result_of(uvs::dns::getaddrinfo(fx.pool, "127.0.0.1", "8", hints));
  auto names = result_of(uvs::dns::getnameinfo(
      fx.pool, list->ai_addr, NI_NUMERICHOST | NI_NUMERICSERV));
  REQUIRE(names.host == "127.0.0.1" && names.service == "8");
  REQUIRE_EQ(
      ERROR_OF(result_of(uvs::dns::getaddrinfo(fx.pool, "x", "", hints))),
      UV_EAI_NONAME);
}
