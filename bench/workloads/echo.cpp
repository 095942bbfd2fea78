/* I/O on a private loop, beside the same callbacks on a thread in uv_run(). */
#include <thread>

#include "contestants/uvsched.hpp"
#include "harness/affinity.hpp"
#include "workloads/table.hpp"

namespace {

constexpr const char* kPlainLoop = "uv_run";

/* Unix sockets, whose low cost hides the least of the loop's own. */
class Echo {
 public:
  explicit Echo(size_t sockets) : connections_(sockets) {
    for (Connection& each : connections_)
      check(uv_socketpair(SOCK_STREAM, 0, each.ends, 0, 0));
  }

  /* On the thread that runs `loop`. */
  void serve_on(uv_loop_t* loop) {
    for (Connection& each : connections_) {
      check(uv_pipe_init(loop, &each.pipe, 0));
      check(uv_pipe_open(&each.pipe, each.ends[kServer]));
      each.pipe.data = each.buffer;
      check(uv_read_start(reinterpret_cast<uv_stream_t*>(&each.pipe), on_alloc,
                          on_read));
    }
  }

  [[noreturn]] void measure() {
    exchange(0); /* The server has started once this returns. */
    Stopwatch watch;
    size_t rounds = 0;
    while (watch.elapsed() < kSampleTime)
      exchange(static_cast<char>(++rounds));
    finish(watch.mean(rounds * connections_.size()));
  }

 private:
  enum { kClient, kServer };

  /* libuv reads again after a read that fills the buffer, so it has room to
   * spare. */
  static constexpr unsigned kBufferSize = 16;

  struct Connection {
    uv_os_sock_t ends[2];
    alignas(kCacheLine) uv_pipe_t pipe;
    char buffer[kBufferSize];
  };

  static void on_alloc(uv_handle_t* handle, size_t, uv_buf_t* buf) {
    *buf = uv_buf_init(static_cast<char*>(handle->data), kBufferSize);
  }

  static void on_read(uv_stream_t* stream, ssize_t count, const uv_buf_t* buf) {
    if (count == 0)
      return;
    uv_buf_t byte = uv_buf_init(buf->base, 1);
    require(count == 1 && uv_try_write(stream, &byte, 1) == 1,
            "the server could not echo a byte");
  }

  void exchange(char sent) {
    for (const Connection& each : connections_)
      require(write(each.ends[kClient], &sent, 1) == 1, "a write failed");
    for (const Connection& each : connections_) {
      char received;
      require(read(each.ends[kClient], &received, 1) == 1 && received == sent,
              "a byte did not come back");
    }
  }

  std::vector<Connection> connections_;
};

void echo_on_private_loop(size_t sockets) {
  Echo echo(sockets);
  Uvsched pool(1);
  uvs_task_t start;
  uvs_task_init(&start, &echo);
  check(uvs_post(uvs_worker(pool.sched, 0), &start, [](uvs_task_t* task) {
    static_cast<Echo*>(task->data)->serve_on(uvs_current_loop());
  }));
  echo.measure();
}

void echo_on_plain_loop(size_t sockets) {
  Echo echo(sockets);
  std::thread([&echo] {
    uv_loop_t loop;
    check(uv_loop_init(&loop));
    echo.serve_on(&loop);
    uv_run(&loop, UV_RUN_DEFAULT);
  }).detach();
  echo.measure();
}

Entries both_loops(size_t sockets) {
  return {{Uvsched::kName, [=] { echo_on_private_loop(sockets); }},
          {kPlainLoop, [=] { echo_on_plain_loop(sockets); }, true}};
}

} // namespace

Cases workloads::echo() {
  const Row level = {.must = {faster(0.95, kPlainLoop)}};
  const Row ahead = {.must = level.must, .goal = {faster(1.5, kPlainLoop)}};
  return {{"1", both_loops(1), {ahead}},
          {"64", both_loops(64), {level}},
          {"1_one_cpu", on_one_cpu(both_loops(1)), {level}},
          {"64_one_cpu", on_one_cpu(both_loops(64)), {level}}};
}
