/* uvsched-redis: schedulers on many machines share a queue of Redis Streams.
 *
 * Delivery is AT LEAST ONCE. An entry is acknowledged only after its job has
 * succeeded, so a crash or a lost connection can make a job run again, even
 * while its first run goes on. Write handlers that can be repeated.
 *
 * This is a library of its own: link uvsched-redis. It needs Redis 7.0 or
 * later, or Valkey. Any thread may call anything here, unless a function says
 * otherwise.
 *
 * A future from this library that fails with one of these has, as its value, a
 * line of text that names the cause, escaped as an event's message is, or NULL
 * if memory has run out. The future owns its value; one that you take is for
 * free(), whatever the allocator.
 *   UV_ENOTCONN    something that may pass: the server is unreachable, silent,
 *                  loading, read-only or short of replicas, or this process is
 *                  short of memory, descriptors or threads
 *   UV_EACCES      a password, permission or certificate is wrong or missing
 *   UV_EPROTOTYPE  a key holds something other than a stream
 *   UV_ENOTSUP     the server is too old
 *   UV_EPROTO      any other error from the server
 */
#ifndef UVSCHED_REDIS_H
#define UVSCHED_REDIS_H

#include "uvsched/base.h"
#include "uvsched/event.h"
#include "uvsched/future.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A client of one server or cluster, which adds jobs, runs them, or both. Its
 * connections live on a private loop whose thread runs no job, so that no job
 * can keep it from the server. It does not keep the host loop alive. */
typedef struct uvs_redis_s uvs_redis_t;

/* Any bytes. Those of a job also end with a NUL that `len` does not count. */
typedef struct {
  uv_buf_t name;
  uv_buf_t value;
} uvs_redis_field_t;

/* One delivery of an entry. The node owns it and all that it points to, until
 * the handler has returned and any awaited future has settled. */
typedef struct {
  const char* stream;
  const char* id; /* the same in every attempt */
  const uvs_redis_field_t* fields;
  size_t field_count;
  uint32_t attempt; /* from 1, over all nodes */
  int32_t priority;
  uint64_t reserved[8];
} uvs_redis_job_t;

/* Runs as a task. A negative result fails the attempt, UVS_YIELD asks to be
 * called again, and anything else is success. */
typedef int (*uvs_redis_handler_cb)(const uvs_redis_job_t* job, void* data);

typedef struct {
  const char* name;
  const char* dead_letter; /* the stream for its hopeless jobs; "NAME:dead" */
  int32_t priority;        /* UVS_PRIORITY_NORMAL */
  void* reserved[4];       /* must be zero */
} uvs_redis_stream_t;

enum {
  /* Delete an entry when acknowledging it. For a stream with one group only. */
  UVS_REDIS_DELETE = 1 << 0
};

/* The `label` of a UVS_EVENT_REDIS; more may follow. */
#define UVS_REDIS_DISCONNECTED "disconnected" /* it will try again */
#define UVS_REDIS_RECONNECTED "reconnected"
#define UVS_REDIS_DEAD_LETTER "dead letter"
#define UVS_REDIS_REFUSED "refused" /* the operator must put it right */

/* 0 picks the default shown. Strings and streams are copied. */
typedef struct {
  /* The server: a host and a port, or a path, or else the `url` of a
   * uvs_redis_server_t. There is no default. */
  const char* host;
  int32_t port;
  const char* path;     /* of a Unix socket */
  const char* username; /* "default" */
  const char* password; /* none */
  int32_t database;
  int32_t timeout_ms; /* reconnect if no byte moves for this long; 10000 */

  int32_t max_adds;       /* unconfirmed at one time; 65536 */
  int32_t add_timeout_ms; /* how long one waits for a connection; 30000 */

  /* A node that runs jobs needs these five. Missing streams and groups are
   * created, and a new group begins with the stream's first entry. */
  const uvs_redis_stream_t* streams;
  size_t stream_count; /* at most 256 */
  const char* group;
  uvs_executor_t* executor; /* must stay valid until the node has closed */
  uvs_redis_handler_cb handler;

  const char* name; /* the label "node" of its metrics; the group */
  uint32_t flags;
  int32_t max_in_flight; /* jobs that wait or run here; 64; at most 1048576 */
  /* Give all the nodes of a group the same values for these three. */
  int32_t claim_idle_ms;  /* take over a silent node's jobs; 30000; from 100 */
  int32_t retry_delay_ms; /* doubles each time, up to claim_idle_ms; 1000 */
  int32_t max_attempts;   /* then the job is a dead letter; 5 */

  uvs_event_cb on_event; /* on the node's thread, which it must not block */
  void* data;            /* for `handler`, `on_event` and `credentials` */

  void* reserved[16]; /* must be zero */
} uvs_redis_options_t;

/* Each string must end with a NUL. Both are empty at first. */
typedef struct {
  char username[1024]; /* empty: "default" */
  char password[16384];
} uvs_redis_credentials_t;

/* Fills in the credentials for one new connection. It runs on the node's
 * thread, which it must not block: fetch tokens elsewhere, and copy the latest
 * here. After a negative result the node tries again, as after a lost
 * connection. */
typedef int (*uvs_redis_credentials_cb)(uvs_redis_credentials_t* credentials,
                                        void* data);

/* The flags of a uvs_redis_server_t. */
enum {
  /* Use TLS, as a rediss:// URL does. */
  UVS_REDIS_TLS = 1 << 0,
  /* Accept any certificate, and so any impostor. For experiments only. */
  UVS_REDIS_TLS_NO_VERIFY = 1 << 1
};

/* More ways to reach the server. All are optional. Strings are copied. */
typedef struct {
  /* redis[s]://[[USERNAME]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...][/DATABASE]
   * Up to 16 hosts are tried in turn: Sentinels, or members of one cluster. The
   * port is 6379, or 26379 for a Sentinel. What the URL gives, the options must
   * leave out. */
  const char* url;
  uvs_redis_credentials_cb credentials; /* instead of a fixed password */
  uint32_t flags;

  /* For TLS. The files are PEM, and the last two are read at each connection.
   */
  const char* tls_name;  /* what the certificate must be for; the host */
  const char* ca_file;   /* whom to trust; the system's authorities */
  const char* cert_file; /* this client's certificate, then its chain; none */
  const char* key_file;  /* its key, not encrypted */

  /* With this, the hosts are Sentinels that watch a primary of this name. They
   * use TLS if the primary does, but have their own login. */
  const char* sentinel_primary;
  const char* sentinel_username; /* "default" */
  const char* sentinel_password; /* none */

  void* reserved[16]; /* must be zero */
} uvs_redis_server_t;

/* Start a node, without waiting for the server. It connects, and reconnects
 * whatever goes wrong, until it is closed. Its metrics are exported with those
 * of `sched`, whose memory it keeps valid. The handler may run before this
 * returns, but not before `*node` is set. After an error nothing is left.
 *   UV_EINVAL  a bad option, which `on_event` names from inside this call
 *   UV_EEXIST  `sched` has a node of that name that runs jobs */
UVS_EXTERN int uvs_redis_open(uvs_redis_t** node,
                              uvs_sched_t* sched,
                              const uvs_redis_options_t* options);

/* The same, with a URL, TLS, Sentinel or changing credentials. `server` may be
 * NULL. `on_event` names the cause of these too:
 *   UV_EINVAL   a file for TLS cannot be used
 *   UV_ENOTSUP  TLS is asked for, and this build has none */
UVS_EXTERN int uvs_redis_open_ex(uvs_redis_t** node,
                                 uvs_sched_t* sched,
                                 const uvs_redis_options_t* options,
                                 const uvs_redis_server_t* server);

/* The outcome of the first attempt to connect, log in and join the group, or
 * UV_ECANCELED if the node closed first. The node owns this reference. */
UVS_EXTERN uvs_future_t* uvs_redis_ready(const uvs_redis_t* node);

/* Add a job, copying its fields. `id` gets a future for the caller to release,
 * whose value is the entry's id as a string. One thread's jobs are sent in
 * order. If the connection is lost before the answer, the job is sent again and
 * may be there twice; after UV_ENOTCONN or a cancel it may be there or not.
 *   UV_EAGAIN  `max_adds` are unconfirmed
 *   UV_E2BIG   it has over 512 MiB, or over 65536 fields */
UVS_EXTERN int uvs_redis_add(uvs_future_t** id,
                             uvs_redis_t* node,
                             const char* stream,
                             const uvs_redis_field_t* fields,
                             size_t count);

/* Take no more jobs, finish and acknowledge those in flight, send what was
 * added, and free the node. Close it before its scheduler. From this call on,
 * only its own jobs may use it.
 *
 * After `grace_ms` it cancels the jobs, waits for those that run to end, and
 * waits no longer for a connection. What is left undone goes to other nodes.
 * It never waits for the lookup of a host name, whose thread may end later.
 *
 * `closed` gets a future for the caller to release, which settles after the
 * last callback: with 0, or with UV_ETIMEDOUT if the grace was not enough.
 * UV_EALREADY: it is closing. */
UVS_EXTERN int uvs_redis_close(uvs_future_t** closed,
                               uvs_redis_t* node,
                               uint64_t grace_ms);

/* The value of the job's first field of that name, or NULL. */
UVS_EXTERN const uv_buf_t* uvs_redis_field(const uvs_redis_job_t* job,
                                           const char* name);

/* From the handler: the job lasts until `future` has settled, and fails if
 * either of the two does. It takes a reference of its own, and cancels the
 * future when a close runs out of grace. UV_EALREADY: the job has a future. */
UVS_EXTERN int uvs_redis_await(const uvs_redis_job_t* job,
                               uvs_future_t* future);

/* From the handler: nonzero once a close or an abort asked it to end. */
UVS_EXTERN int uvs_redis_cancelled(const uvs_redis_job_t* job);

/* For language bindings, as in uvsched/version.h. */
UVS_EXTERN size_t uvs_redis_field_size(void);
UVS_EXTERN size_t uvs_redis_stream_size(void);
UVS_EXTERN size_t uvs_redis_options_size(void);
UVS_EXTERN size_t uvs_redis_server_size(void);

#ifdef __cplusplus
}
#endif

#endif
