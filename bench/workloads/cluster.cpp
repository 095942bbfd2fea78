/* A node of uvsched-redis, beside the least that any consumer must do. */
#include <uvsched/redis.h>

#include <atomic>
#include <semaphore>

#include "contestants/uvsched.hpp"
#include "harness/redis.hpp"
#include "workloads/table.hpp"

namespace {

constexpr size_t kEntries = 100'000;

void fill_stream(Redis& redis) {
  redis.ask("XGROUP CREATE jobs g 0 MKSTREAM");
  redis.ask(
      "EVAL %s 1 jobs %d",
      "for n = 1, ARGV[1] do redis.call('XADD', KEYS[1], '*', 'n', n) end",
      static_cast<int>(kEntries));
}

void await_acknowledgements(Redis& redis) {
  while (redis.ask("XPENDING jobs g")->element[0]->integer > 0) {
  }
}

void run_node(int threads, int in_flight) {
  static std::atomic<size_t> handled;
  static std::binary_semaphore all_handled(0);
  Redis redis;
  Uvsched pool(threads);
  uvs_redis_stream_t stream = {};
  uvs_redis_options_t options = {};
  uvs_redis_t* node;

  stream.name = "jobs";
  options.host = Redis::kHost;
  options.port = redis.port;
  options.streams = &stream;
  options.stream_count = 1;
  options.group = "g";
  options.executor = pool.executor;
  options.max_in_flight = in_flight;
  options.handler = [](const uvs_redis_job_t*, void*) {
    if (++handled == kEntries)
      all_handled.release();
    return 0;
  };
  fill_stream(redis);

  Stopwatch watch;
  check(uvs_redis_open(&node, pool.sched, &options));
  all_handled.acquire();
  await_acknowledgements(redis);
  require(handled == kEntries, "a job ran twice");
  finish(watch.mean(kEntries));
}

void append_xack(Redis& redis, const redisReply* entries) {
  std::vector<const char*> words = {"XACK", "jobs", "g"};
  for (size_t i = 0; i < entries->elements; i++)
    words.push_back(entries->element[i]->element[0]->str);
  redisAppendCommandArgv(redis.context, static_cast<int>(words.size()),
                         words.data(), nullptr);
}

/* One write and one round trip for each batch: its XACK and the next read. */
void run_bare_loop(int in_flight) {
  static const char read[] = "XREADGROUP GROUP g bare COUNT %d STREAMS jobs >";
  Redis redis;
  size_t acknowledged = 0;
  fill_stream(redis);

  Stopwatch watch;
  Redis::Reply batch = redis.ask(read, in_flight);
  while (batch->type == REDIS_REPLY_ARRAY) {
    append_xack(redis, batch->element[0]->element[1]);
    redisAppendCommand(redis.context, read, in_flight);
    acknowledged += static_cast<size_t>(redis.reply()->integer);
    batch = redis.reply();
  }
  require(acknowledged == kEntries, "an entry was not acknowledged");
  finish(watch.mean(kEntries));
}

Case beside_hiredis(int threads, int in_flight) {
  return {with_threads(threads) + "_" + std::to_string(in_flight),
          {{Uvsched::kName, [=] { run_node(threads, in_flight); }},
           {"hiredis", [=] { run_bare_loop(in_flight); }}},
          {{.must = {faster(0.7, "hiredis")}}}};
}

} // namespace

Cases workloads::cluster() {
  return {beside_hiredis(1, 64), beside_hiredis(2, 64), beside_hiredis(1, 1024),
          beside_hiredis(2, 1024)};
}
