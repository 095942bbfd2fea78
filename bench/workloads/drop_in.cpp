/* uvs_queue_work() beside the original, used as most programs use it: with a
 * request that is allocated for the call and freed in its callback. */
#include "contestants/pools.hpp"
#include "workloads/table.hpp"

namespace {

constexpr int kThreads = 2;

int queue(Uvsched& pool, uv_work_t* req, uv_work_cb work, uv_after_work_cb cb) {
  return uvs_queue_work(pool.executor, uv_default_loop(), req, work, cb);
}

int queue(UvPool&, uv_work_t* req, uv_work_cb work, uv_after_work_cb cb) {
  return uv_queue_work(uv_default_loop(), req, work, cb);
}

template <class Pool>
struct alignas(kCacheLine) Requests {
  Pool& pool;
  size_t most; /* to keep in flight */
  size_t made = 0;
  size_t answered = 0;
  Stopwatch watch = {};

  void make() {
    auto* req = static_cast<uv_work_t*>(malloc(sizeof(uv_work_t)));
    require(req != nullptr, "out of memory");
    req->data = this;
    made++;
    check(queue(
        pool, req, [](uv_work_t*) { tally::add(); }, on_answer));
  }

  static void on_answer(uv_work_t* req, int status) {
    auto* self = static_cast<Requests*>(req->data);
    check(status);
    free(req);
    if (++self->answered % 128 == 0 && self->watch.elapsed() > kSampleTime)
      self->most = 0;
    if (self->most != 0)
      self->make();
  }

  [[noreturn]] void run() {
    while (made < most)
      make();
    while (answered == 0 || answered < made)
      uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    Sample sample = watch.mean(answered);
    require(answered == tally::total(), "a request or an answer is missing");
    finish(sample);
  }
};

template <class Body>
Entries both_pools(Body body) {
  return {enter<Uvsched>(kThreads, body), enter<UvPool>(kThreads, body)};
}

Case in_flight(size_t count, double must, double goal) {
  auto body = [=]<class Pool>(Pool& pool) {
    Requests<Pool>{pool, count}.run();
  };
  return {std::to_string(count),
          both_pools(body),
          {{.must = {faster(must, UvPool::kName)},
            .goal = {faster(goal, UvPool::kName)}}}};
}

template <class Pool>
void one_each_millisecond(Pool& pool) {
  constexpr size_t kRequests = 300;
  Requests<Pool> requests = {pool, 0};
  uv_timer_t timer;
  auto on_tick = [](uv_timer_t* tick) {
    auto* self = static_cast<Requests<Pool>*>(tick->data);
    self->make();
    if (self->made == kRequests)
      uv_timer_stop(tick);
  };

  check(uv_timer_init(uv_default_loop(), &timer));
  timer.data = &requests;
  check(uv_timer_start(&timer, on_tick, 1, 1));
  requests.run();
}

} // namespace

Cases workloads::drop_in() {
  return {in_flight(1, 10, 50), in_flight(64, 2.5, 5), in_flight(1024, 2.5, 5)};
}

Cases workloads::sparse() {
  return {{with_threads(kThreads),
           both_pools([](auto& pool) { one_each_millisecond(pool); }),
           {{.unit = "ns CPU",
             .field = &Sample::cpu,
             .must = {faster(0.9, UvPool::kName)},
             .goal = {faster(1, UvPool::kName)}}}}};
}
