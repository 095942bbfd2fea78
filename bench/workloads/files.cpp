/* File calls that the page cache answers, on the default pool for files and on
 * libuv's: from C, and from a Node.js that knows nothing of uvsched. */
#include <fcntl.h>
#include <uvsched.h>

#include "harness/measure.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kReadSize = 4096;

struct FileCall : uv_fs_t {
  char buffer[kReadSize];
};

/* With no executor, it makes libuv's own call. */
using Issue = void (*)(uvs_executor_t*, FileCall*, uv_fs_cb);

void issue_stat(uvs_executor_t* pool, FileCall* call, uv_fs_cb cb) {
  uv_loop_t* loop = uv_default_loop();
  check(pool != nullptr ? uvs_fs_stat(pool, loop, call, "/", cb)
                        : uv_fs_stat(loop, call, "/", cb));
}

void issue_read(uvs_executor_t* pool, FileCall* call, uv_fs_cb cb) {
  static const int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  uv_loop_t* loop = uv_default_loop();
  uv_buf_t buf = uv_buf_init(call->buffer, kReadSize);
  check(pool != nullptr ? uvs_fs_read(pool, loop, call, file, &buf, 1, 0, cb)
                        : uv_fs_read(loop, call, file, &buf, 1, 0, cb));
}

/* Each call is made again from its callback. A first round starts the threads.
 */
[[noreturn]] void time_file_calls(uvs_executor_t* pool,
                                  Issue issue,
                                  size_t in_flight) {
  static struct {
    uvs_executor_t* pool;
    Issue issue;
    int64_t end;
    size_t answered;
  } run = {pool, issue, 0, 0};
  static const uv_fs_cb answer = [](uv_fs_t* call) {
    require(
        call->result == (call->fs_type == UV_FS_READ ? ssize_t{kReadSize} : 0),
        "a file call failed");
    uv_fs_req_cleanup(call);
    run.answered++;
    if (now() < run.end)
      run.issue(run.pool, static_cast<FileCall*>(call), answer);
  };
  std::vector<FileCall> calls(in_flight);
  auto round = [&](int64_t time) {
    Stopwatch watch;
    run.answered = 0;
    run.end = now() + time;
    for (FileCall& call : calls)
      issue(pool, &call, answer);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return watch.mean(run.answered);
  };

  round(kSampleTime / 4);
  finish(round(kSampleTime));
}

Case files_in_c(const std::string& call, Issue issue, size_t in_flight) {
  std::string peer = "uv_fs";
  auto ours = [=] {
    uvs_executor_t* pool = uvs_default_pool(UVS_POOL_FS);
    require(pool != nullptr, "no default pool");
    time_file_calls(pool, issue, in_flight);
  };
  return {
      call + "-" + std::to_string(in_flight),
      {{"uvsched", ours},
       {peer, [=] { time_file_calls(nullptr, issue, in_flight); }, true}},
      {{.must = {faster(2, peer.c_str())}, .goal = {faster(5, peer.c_str())}}}};
}

/* The sample's process becomes Node.js, which prints the sample. */
Case files_in_node(const char* in_flight) {
  auto ours = [=] {
    execl(UVSCHED_RUN, UVSCHED_RUN, SHARED_NODE, NODE_SCRIPT, in_flight,
          nullptr);
    fail("cannot run " UVSCHED_RUN);
  };
  auto plain = [=] {
    execlp(SHARED_NODE, SHARED_NODE, NODE_SCRIPT, in_flight, nullptr);
    fail("cannot run " SHARED_NODE);
  };
  return {std::string("stat-") + in_flight,
          {{"uvsched", ours}, {"node", plain, true}},
          {{.must = {faster(2, "node")}, .goal = {faster(4, "node")}}}};
}

} // namespace

Cases workloads::files() {
  return {files_in_c("stat", issue_stat, 1), files_in_c("stat", issue_stat, 64),
          files_in_c("read", issue_read, 1),
          files_in_c("read", issue_read, 64)};
}

Cases workloads::node_files() {
  return {files_in_node("1"), files_in_node("64")};
}
