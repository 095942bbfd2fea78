/* A server, a scheduler and nodes:
 *
 *   TEST(a_job_runs) {
 *     rig_start(1);
 *     fill("jobs", 1);
 *     uvs_redis_t* node = open_node(consumer(count_run));
 *     WAIT_UNTIL(total_runs == 1);
 *     rig_finish(node);
 *   }
 */
#ifndef TEST_REDIS_RIG_H
#define TEST_REDIS_RIG_H

#include <stdbool.h>
#include <uvsched/redis.h>

#include "store.h"
#include "support/futures.h"

enum { MOST_JOBS = 5000 };

/* For passwords. An event that shows it fails the test. */
#define SECRET "hunter2"

extern atomic_int runs[MOST_JOBS]; /* by the field "n" */
extern atomic_int total_runs;
extern latch_t gate;

void rig_start(int threads);
/* Opens the gate, and closes `node` (or NULL), the scheduler and the server. */
void rig_finish(uvs_redis_t* node);

uvs_redis_options_t producer(void);
/* Of the stream "jobs", in the group "g", on the pool. */
uvs_redis_options_t consumer(uvs_redis_handler_cb handler);
/* These two return once it is ready. A URL takes the place of the port. */
uvs_redis_t* open_node(uvs_redis_options_t options);
uvs_redis_t* open_at(uvs_redis_options_t options, uvs_redis_server_t server);
/* Returns once its first attempt has failed in that way. */
uvs_redis_t* open_failing(uvs_redis_options_t options,
                          int status,
                          const char* cause);
uvs_redis_t* open_failing_at(uvs_redis_options_t options,
                             uvs_redis_server_t server,
                             int status,
                             const char* cause);
uvs_future_t* begin_close(uvs_redis_t* node, uint64_t grace_ms);
void close_node(uvs_redis_t* node);

int number_of(const uvs_redis_job_t* job);
int count_run(const uvs_redis_job_t* job, void* data);
/* Counts the run, which must be the job's first attempt. */
int expect_first_attempt(const uvs_redis_job_t* job, void* data);
/* Counts the run, then waits for `gate`. */
int wait_at_gate(const uvs_redis_job_t* job, void* data);
/* These two do so too. */
int wait_in_first_attempt(const uvs_redis_job_t* job, void* data);
int fail_job_zero(const uvs_redis_job_t* job, void* data);

uvs_future_t* add_number(uvs_redis_t* node, const char* stream, int n);
/* With a second field of `size` bytes, up to 4 MiB. */
uvs_future_t* add_large(uvs_redis_t* node,
                        const char* stream,
                        int n,
                        size_t size);
/* Waits for it, and releases it. */
void expect_failure(uvs_future_t* future, int status, const char* cause);

/* "redis.NAME", summed over the nodes. */
int64_t metric(const char* name);
int events(const char* label);
#define EXPECT_TEXT(text, part) expect_text(__FILE__, __LINE__, text, part)
#define EXPECT_EVENT(part) EXPECT_TEXT(recorded(UVS_EVENT_REDIS).message, part)
void expect_text(const char* file,
                 int line,
                 const char* text,
                 const char* part);

#endif
