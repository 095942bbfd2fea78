#include "proxy.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store.h"
#include "support/wait.h"

typedef struct link_s {
  struct link_s* next;
  int client;
  int server;
  uv_thread_t thread;
} link_t;

static proxy_filter_cb filter;
static int listener;
static uv_thread_t acceptor;
static link_t* links; /* the acceptor's, until it is joined */

/* When one side has gone, the other still gets what it had sent. */
static void relay(const link_t* link, bool to_server) {
  int from = to_server ? link->client : link->server;
  int to = to_server ? link->server : link->client;
  chunk_t chunk = {.to_server = to_server};
  ssize_t size;

  while ((size = read(from, chunk.bytes, sizeof(chunk.bytes))) > 0) {
    chunk.size = (size_t) size;
    if (!filter(&chunk) || send(to, chunk.bytes, chunk.size, MSG_NOSIGNAL) !=
                               (ssize_t) chunk.size) {
      shutdown(from, SHUT_RDWR);
      shutdown(to, SHUT_RDWR);
      return;
    }
  }
  shutdown(to, SHUT_WR);
}

static void relay_replies(void* link) {
  relay(link, false);
}

static void serve_link(void* arg) {
  const link_t* link = arg;
  struct sockaddr_in address;

  REQUIRE_OK(uv_ip4_addr("127.0.0.1", store.port, &address));
  if (connect(link->server, (struct sockaddr*) &address, sizeof(address)) ==
      0) {
    uv_thread_t replies = thread_start(relay_replies, arg);

    relay(link, true);
    thread_join(replies);
  }
  close(link->client);
  close(link->server);
}

static void send_at_once(int fd) {
  REQUIRE_OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
}

static void accept_links(void* arg) {
  int client;

  (void) arg;
  while ((client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
    link_t* link = malloc(sizeof(*link));

    REQUIRE(link != NULL);
    *link = (link_t){.next = links,
                     .client = client,
                     .server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    send_at_once(link->client);
    send_at_once(link->server);
    links = link;
    link->thread = thread_start(serve_link, link);
  }
}

int proxy_start(proxy_filter_cb cb) {
  int port;

  filter = cb;
  listener = reserve_port(&port);
  /* A slow link holds little, while loopback would buffer megabytes. */
  REQUIRE_OK(
      setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){65536}, sizeof(int)));
  REQUIRE_OK(listen(listener, 64));
  acceptor = thread_start(accept_links, NULL);
  return port;
}

void proxy_finish(void) {
  REQUIRE_OK(shutdown(listener, SHUT_RDWR));
  thread_join(acceptor);
  close(listener);
  while (links != NULL) {
    link_t* link = links;

    links = link->next;
    thread_join(link->thread);
    free(link);
  }
}

bool chunk_has(const chunk_t* chunk, const char* text) {
  return memmem(chunk->bytes, chunk->size, text, strlen(text)) != NULL;
}

void chunk_throttle(const chunk_t* chunk, size_t bytes_per_ms) {
  usleep((useconds_t) (chunk->size * 1000 / bytes_per_ms));
}
