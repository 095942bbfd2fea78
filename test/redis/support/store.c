#include "store.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "examples/support/child.h"
#include "support/wait.h"

store_t store;

static char folder[] = "/tmp/uvsched-redis-XXXXXX";
static child_t server;
static redisContext* client;
static redisReply* last_reply;

/* A socket that is bound but not listening lets the server have the port, and
 * keeps the kernel from giving it to anyone else while the server is down. */
int store_reserve(void) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof(address);
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

  REQUIRE_OK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
  REQUIRE_OK(bind(fd, (struct sockaddr*) &address, size));
  REQUIRE_OK(getsockname(fd, (struct sockaddr*) &address, &size));
  store.port = ntohs(address.sin_port);

  REQUIRE(mkdtemp(folder) != NULL);
  snprintf(store.socket, sizeof(store.socket), "%s/socket", folder);
  return fd;
}

static bool is_serving(void) {
  redisFree(client);
  client = redisConnect("127.0.0.1", store.port);
  if (client->err != 0)
    return false;

  freeReplyObject(last_reply);
  last_reply = redisCommand(client, "DBSIZE");
  return last_reply != NULL && last_reply->type == REDIS_REPLY_INTEGER;
}

void store_start(void) {
  char path[64];
  FILE* config;

  if (store.port == 0)
    store_reserve();

  snprintf(path, sizeof(path), "%s/config", folder);
  config = fopen(path, "we");
  REQUIRE(config != NULL);
  fprintf(config,
          "bind 127.0.0.1\nport %d\nunixsocket %s\ndir %s\nlogfile log\n"
          "save \"\"\nappendonly yes\nappendfsync no\nhz 100\n",
          store.port,
          store.socket,
          folder);
  REQUIRE_OK(fclose(config));

  server = child_start(
      (const char* const[]){REDIS_SERVER, path, NULL}, STDIN_FILENO, -1);
  WAIT_UNTIL(is_serving());
}

void store_signal(int signal) {
  REQUIRE_OK(kill(server.pid, signal));
}

void store_kill(void) {
  store_signal(SIGKILL);
  REQUIRE_EQ(waitpid(server.pid, NULL, 0), server.pid);
  fclose(server.output);
  server.pid = 0;
}

static int remove_entry(const char* path,
                        const struct stat* status,
                        int kind,
                        struct FTW* place) {
  (void) status;
  (void) kind;
  (void) place;
  return remove(path);
}

void store_finish(void) {
  if (server.pid != 0)
    store_kill();
  REQUIRE_OK(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS));
}

const redisReply* ask(const char* format, ...) {
  redisReply* reply;
  va_list args;

  va_start(args, format);
  reply = redisvCommand(client, format, args);
  va_end(args);
  freeReplyObject(last_reply);
  last_reply = reply;

  REQUIRE(reply != NULL);
  if (reply->type == REDIS_REPLY_ERROR)
    test_fail(format, 0, reply->str);
  return reply;
}

long long length_of(const char* stream) {
  return ask("XLEN %s", stream)->integer;
}

long long pending_in(const char* stream) {
  return ask("XPENDING %s g", stream)->element[0]->integer;
}

void fill(const char* stream, int count) {
  ask("EVAL %s 1 %s %d",
      "for n = 0, ARGV[1] - 1 do redis.call('XADD', KEYS[1], '*', 'n', n) end",
      stream,
      count);
}
