#include "store.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/wait.h"

store_t store;

/* A socket that is bound but not listening lets the server have the port, and
 * keeps the kernel from giving it to anyone else while the server is down. */
int reserve_port(int* port) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof(address);
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

  REQUIRE_OK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
  REQUIRE_OK(bind(fd, (struct sockaddr*) &address, size));
  REQUIRE_OK(getsockname(fd, (struct sockaddr*) &address, &size));
  *port = ntohs(address.sin_port);
  return fd;
}

int server_reserve(store_t* server) {
  char folder[] = "/tmp/uvsched-redis-XXXXXX";

  REQUIRE(mkdtemp(folder) != NULL);
  memcpy(server->folder, folder, sizeof(folder));
  snprintf(server->socket, sizeof(server->socket), "%s/socket", folder);
  return reserve_port(&server->port);
}

static bool is_serving(store_t* server) {
  redisFree(server->client);
  server->client = redisConnect("127.0.0.1", server->port);
  if (server->client->err != 0)
    return false;

  freeReplyObject(server->last_reply);
  server->last_reply = redisCommand(server->client, "PING");
  return server->last_reply != NULL &&
         (server->last_reply->type == REDIS_REPLY_STATUS ||
          strstr(server->last_reply->str, "NOAUTH") != NULL);
}

void server_reconnect(store_t* server) {
  WAIT_UNTIL(is_serving(server));
}

void server_start(store_t* server) {
  char path[64];
  FILE* config;

  if (server->port == 0)
    server_reserve(server);

  snprintf(path, sizeof(path), "%s/config", server->folder);
  config = fopen(path, "we");
  REQUIRE(config != NULL);
  fprintf(config,
          "bind 127.0.0.1\nport %d\nunixsocket %s\ndir %s\nlogfile log\n"
          "save \"\"\nappendonly yes\nappendfsync no\nhz 100\n%s\n",
          server->port,
          server->socket,
          server->folder,
          server->config);
  REQUIRE_OK(fclose(config));

  server->process = child_start(
      (const char* const[]){REDIS_SERVER, path, server->argument, NULL},
      STDIN_FILENO,
      -1);
  server_reconnect(server);
}

void store_signal(int signal) {
  REQUIRE_OK(kill(store.process.pid, signal));
}

void server_kill(store_t* server) {
  REQUIRE_OK(kill(server->process.pid, SIGKILL));
  REQUIRE_EQ(waitpid(server->process.pid, NULL, 0), server->process.pid);
  fclose(server->process.output);
  server->process.pid = 0;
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

void server_finish(store_t* server) {
  if (server->process.pid != 0)
    server_kill(server);
  redisFree(server->client);
  freeReplyObject(server->last_reply);
  REQUIRE_OK(nftw(server->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS));
}

const redisReply* ask_at(store_t* server, const char* format, ...) {
  redisReply* reply;
  va_list args;

  va_start(args, format);
  reply = redisvCommand(server->client, format, args);
  va_end(args);
  freeReplyObject(server->last_reply);
  server->last_reply = reply;

  REQUIRE(reply != NULL);
  if (reply->type == REDIS_REPLY_ERROR)
    test_fail(format, 0, reply->str);
  return reply;
}

long info_at(store_t* server, const char* name) {
  const char* line;
  char start[64];

  snprintf(start, sizeof(start), "\n%s:", name);
  line = strstr(ask_at(server, "INFO")->str, start);
  REQUIRE(line != NULL);
  return strtol(line + strlen(start), NULL, 10);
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
