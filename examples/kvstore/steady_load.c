/* Sends PING, GET and SET at fixed rates, on a connection each. It does not
 * wait for replies before it sends more, and asks the same of every server. */
#include <errno.h>
#include <hiredis.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "shared/load.h"
#include "shared/program.h"

const char program_name[] = "steady_load";
const char program_usage[] =
    "usage: steady_load PORT KEYS WRITES_PER_SECOND SECONDS\n"
    "\n"
    "Prints the p50, p99 and p99.9 of PING, of GET and of SET in "
    "milliseconds,\n"
    "and the SETs acknowledged per second. The first KEYS SETs set each key.\n";

enum { PING, GET, SET, LANES };
enum { VALUE_BYTES = 4000, PROBES_PER_SECOND = 1000 };

/* A prime: its multiples visit every key, in a scattered order. */
#define STRIDE UINT64_C(2654435761)

typedef struct {
  int kind, fd;
  size_t rate, count;
  uint64_t* latencies_ns;
  uv_thread_t sender, receiver;
} lane_t;

static uint64_t keys, start_ns;

static uint64_t due_ns(const lane_t* lane, size_t i) {
  return start_ns + i * NS_PER_S / lane->rate;
}

static void send_all(int fd, const char* bytes, size_t size) {
  if (send(fd, bytes, size, MSG_NOSIGNAL) != (ssize_t) size)
    fail("send", "a request", strerror(errno));
}

static size_t receive_some(int fd, char* bytes, size_t size) {
  ssize_t count = recv(fd, bytes, size, 0);

  if (count <= 0)
    fail("read", "a reply", count == 0 ? "connection closed" : strerror(errno));
  return (size_t) count;
}

static int format_request(char** request, int kind, size_t i) {
  unsigned key = (unsigned) (i * STRIDE % keys);
  char value[VALUE_BYTES];

  if (kind == PING)
    return redisFormatCommand(request, "PING");
  if (kind == GET)
    return redisFormatCommand(request, "GET key:%u", key);

  /* SQLite skips the write of a page that has not changed. */
  memset(value, (int) (i / keys), sizeof(value));
  memcpy(value, &start_ns, sizeof(start_ns));
  memcpy(value + sizeof(value) - sizeof(start_ns), &start_ns, sizeof(start_ns));
  return redisFormatCommand(
      request, "SET key:%u %b", key, value, sizeof(value));
}

static void send_requests(void* arg) {
  const lane_t* lane = arg;

  for (size_t i = 0; i < lane->count; i++) {
    char* request = NULL;
    int size = format_request(&request, lane->kind, i);

    sleep_until(due_ns(lane, i));
    send_all(lane->fd, allocated(request), (size_t) size);
    redisFreeCommand(request);
  }
}

static void await_reply(int fd, redisReader* reader) {
  char bytes[16 * 1024];
  void* object;

  while (redisReaderGetReply(reader, &object) == REDIS_OK) {
    const redisReply* reply = object;

    if (reply == NULL) {
      redisReaderFeed(reader, bytes, receive_some(fd, bytes, sizeof(bytes)));
      continue;
    }
    if (reply->type == REDIS_REPLY_ERROR)
      fail("complete", "a request", reply->str);
    freeReplyObject(object);
    return;
  }
  fail("read", "a reply", reader->errstr);
}

static void receive_replies(void* arg) {
  const lane_t* lane = arg;
  redisReader* reader = allocated(redisReaderCreate());

  for (size_t i = 0; i < lane->count; i++) {
    await_reply(lane->fd, reader);
    lane->latencies_ns[i] = now_ns() - due_ns(lane, i);
  }
  redisReaderFree(reader);
}

static void report(lane_t* lane) {
  static const size_t per_mille[] = {500, 990, 999};
  size_t last = lane->count - 1;
  uint64_t took_ns = due_ns(lane, last) + lane->latencies_ns[last] - start_ns;

  for (size_t i = 0; i < 3; i++)
    printf("%.2f ", quantile_ms(lane->latencies_ns, lane->count, per_mille[i]));
  if (lane->kind == SET)
    printf("%.0f\n", (double) lane->count * 1e9 / (double) took_ns);
}

int main(int argc, char** argv) {
  static lane_t lanes[LANES];
  size_t write_rate, seconds;
  int port;

  if (argc != 5)
    refuse("wrong number of arguments", "expected 4");
  port = parse_number(argv[1], "a port", 1, 65535);
  keys = (uint64_t) parse_number(argv[2], "a key count", 1, 100000000);
  write_rate = (size_t) parse_number(argv[3], "a rate", 1, 1000000);
  seconds = (size_t) parse_number(argv[4], "a duration", 1, 3600);

  start_ns = now_ns() + NS_PER_S / 20; /* time for the threads to start */
  for (int kind = 0; kind < LANES; kind++) {
    lane_t* lane = &lanes[kind];

    lane->kind = kind;
    lane->fd = connect_to(port);
    lane->rate = kind == SET ? write_rate : PROBES_PER_SECOND;
    lane->count = lane->rate * seconds;
    lane->latencies_ns = allocated(calloc(lane->count, sizeof(uint64_t)));
    check(uv_thread_create(&lane->sender, send_requests, lane),
          "start",
          "a thread");
    check(uv_thread_create(&lane->receiver, receive_replies, lane),
          "start",
          "a thread");
  }

  for (int kind = 0; kind < LANES; kind++) {
    uv_thread_join(&lanes[kind].sender);
    uv_thread_join(&lanes[kind].receiver);
  }
  for (int kind = 0; kind < LANES; kind++)
    report(&lanes[kind]);
  return 0;
}
