/* Every workload, in the order of the report. To add one, add its line here
 * and define `Cases workloads::NAME()` in a file of this folder. */
#pragma once

#include "harness/workload.hpp"

#define WORKLOADS(X)                                                       \
  X(floors, "what this machine charges for the primitives")                \
  X(drop_in, "uvs_queue_work, with 1, 64 or 1024 in flight; per request")  \
  X(sparse, "uvs_queue_work, once each millisecond; per request")          \
  X(call, "post, with no task of the caller's own; per call")              \
  X(post, "one outside thread posts no-ops; per task")                     \
  X(offload, "1024 tasks in flight, each answered on the host; per task")  \
  X(batches, "post and offload, 64 tasks in each call; per task")          \
  X(round_trip, "one task in flight, answered on the host")                \
  X(hot_start, "from post to start, back to back")                         \
  X(cold_start, "from post to start, after 1 ms idle")                     \
  X(hop, "a task yields or posts itself again; per hop")                   \
  X(futures, "a continuation, a function's future, and their allocations") \
  X(parallel_for, "a loop of many small or few uneven items; per item")    \
  X(awaiting, "co_await of a task on the pool, and of a hop")              \
  X(blocker, "8 no-ops while one of 2 threads sleeps for 2 ms")            \
  X(isolation, "a stat while 64 jobs of 20 ms fill libuv's pool")          \
  X(timers, "start, reschedule and cancel on the owning loop; per timer")  \
  X(lateness, "how late timers fire with 100,000 pending")                 \
  X(critical, "a critical task's start behind a queue of 10 us low tasks") \
  X(timings, "what UVS_TIMINGS adds; per task")                            \
  X(tracing, "what the flight recorder adds; per task")                    \
  X(pacing, "a server's latency, and the pace of a compaction beside it")  \
  X(idle, "wakes of private threads in 10 idle seconds")                   \
  X(memory, "allocations and heap")                                        \
  X(files, "a stat or a 4 KiB read, 1 or 64 in flight; per call")          \
  X(node_files, "fs.promises.stat under uvsched-run; per call")            \
  X(producers, "post, from 4 threads")                                     \
  X(bounded, "post, with at most 16 tasks waiting")                        \
  X(busy_tasks, "post, with tasks of 10 us")                               \
  X(one_cpu, "post, offload and round_trip on one CPU")                    \
  X(echo, "a private loop echoes a byte on 1 or 64 sockets; per byte")     \
  X(flatness, "the cost of each at ten times as many")                     \
  X(cluster, "a node runs no-op jobs from Redis; per job")

namespace workloads {
#define DECLARE(name, summary) Cases name();
WORKLOADS(DECLARE)
#undef DECLARE
} // namespace workloads
