/* A coroutine on a pool of one thread, beside Asio's awaitable. */
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/use_awaitable.hpp>
#include <uvsched.hpp>

#include "drivers/hop.hpp"
#include "workloads/table.hpp"

namespace {

uvs::future<> await_ours(uvs::executor pool, Chain& chain, bool tasks) {
  co_await uvs::resume_on(pool);
  while (chain.hop()) {
    if (tasks) {
      int result = co_await uvs::run(pool, [] { return 1; });
      require(result == 1, "a result was lost");
    } else {
      co_await uvs::resume_on(pool);
    }
  }
}

asio::awaitable<int> asio_task() {
  co_return 1;
}

asio::awaitable<void> await_asio(asio::thread_pool& pool,
                                 Chain& chain,
                                 bool tasks) {
  while (chain.hop()) {
    if (tasks) {
      int result =
          co_await asio::co_spawn(pool, asio_task(), asio::use_awaitable);
      require(result == 1, "a result was lost");
    } else {
      co_await asio::post(pool, asio::use_awaitable);
    }
  }
}

Case awaits(const char* name, bool tasks) {
  auto ours = [=](Uvsched& pool) {
    Chain chain;
    uvs::future<> coroutine = await_ours(pool.executor, chain, tasks);
    chain.time();
  };
  auto theirs = [=] {
    asio::thread_pool pool(1);
    Chain chain;
    asio::co_spawn(pool, await_asio(pool, chain, tasks), asio::detached);
    chain.time();
  };
  return {
      name,
      {enter<Uvsched>(1, ours), {Asio::kName, theirs, true}},
      {{.must = {faster(1.3, Asio::kName)}, .goal = {faster(3, Asio::kName)}}}};
}

} // namespace

Cases workloads::awaiting() {
  return {awaits("task", true), awaits("hop", false)};
}
