/* Post, for a caller that has no task to embed. GLib, Asio and TBB allocate a
 * node for each post anyway, and are not made to allocate a second. */
#include "drivers/flood.hpp"
#include "workloads/table.hpp"

template <class Pool>
static void flood_allocating(Pool& pool) {
  struct Job : Pool::Task {
    void run() {
      delete this;
      tally::add();
    }
  };
  flood_with(pool, {}, [&](size_t) { pool.post(new Job()); });
}

static void flood_allocating(Uvsched& pool) {
  flood_with(pool, {}, [&](size_t) {
    check(uvs_call(
        pool.executor, [](void*) { tally::add(); }, nullptr));
  });
}

/* libuv still uses a request after its work, so it is freed on the loop. */
static void flood_allocating(UvPool& pool) {
  struct Job : uv_work_t {
    void run() { tally::add(); }
  };
  auto release = [](uv_work_t* job, int) { delete static_cast<Job*>(job); };
  flood_with(pool, {}, [&](size_t) { pool.post(new Job(), release); });
}

Cases workloads::call() {
  auto body = []<class Pool>(Pool& pool) {
    if constexpr (std::is_same_v<Pool, Glib> || std::is_same_v<Pool, Asio> ||
                  std::is_same_v<Pool, Tbb>)
      flood(pool);
    else
      flood_allocating(pool);
  };
  return at_m1_and_m2(body, {{.must = {faster(1.5, kBestPeer)},
                              .goal = {faster(4, kBestPeer)}}});
}
