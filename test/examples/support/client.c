#include "client.h"

#include <stdlib.h>
#include <sys/time.h>
#include <zstd.h>

int client_connect(void) {
  const struct timeval deadline = {.tv_sec = DEADLINE_MS / 1000};
  const int on = 1;
  struct sockaddr_in address;
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

  REQUIRE(fd >= 0);
  REQUIRE_OK(uv_ip4_addr("127.0.0.1", server.port, &address));
  REQUIRE_OK(
      setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &deadline, sizeof(deadline)));
  REQUIRE_OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
  REQUIRE_OK(connect(fd, (const struct sockaddr*) &address, sizeof(address)));
  return fd;
}

void send_bytes(int fd, const char* bytes, size_t size) {
  REQUIRE_EQ(send(fd, bytes, size, MSG_NOSIGNAL), size);
}

void send_text(int fd, const char* text) {
  send_bytes(fd, text, strlen(text));
}

void send_get(int fd, const char* target, const char* headers) {
  char* text;

  REQUIRE(asprintf(&text,
                   "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\n",
                   target,
                   headers) > 0);
  send_text(fd, text);
  free(text);
}

int has_header(const reply_t* reply, const char* line) {
  char whole[128];

  snprintf(whole, sizeof(whole), "\r\n%s\r\n", line);
  return strstr(reply->head, whole) != NULL;
}

reply_t read_head(int fd) {
  reply_t reply = {0};
  const char* length;

  for (size_t n = 0; strstr(reply.head, "\r\n\r\n") == NULL; n++) {
    REQUIRE(n + 1 < sizeof(reply.head));
    REQUIRE_EQ(recv(fd, &reply.head[n], 1, 0), 1);
  }
  REQUIRE_OK(strncmp(reply.head, "HTTP/1.1 ", 9));
  reply.status = (int) strtol(reply.head + 9, NULL, 10);
  length = strstr(reply.head, "\r\nContent-Length:");
  REQUIRE(length != NULL);
  reply.length = strtoul(strchr(length, ':') + 1, NULL, 10);
  reply.compressed = has_header(&reply, "Content-Encoding: zstd");
  return reply;
}

void expect_body(int fd, const reply_t* reply, size_t size) {
  char* expected = site_content(size);
  char* body = malloc(reply->length + 1);

  REQUIRE(body != NULL);
  if (reply->length > 0)
    REQUIRE_EQ(recv(fd, body, reply->length, MSG_WAITALL), reply->length);
  if (reply->compressed) {
    char* decoded = malloc(size + 1);

    REQUIRE(decoded != NULL);
    REQUIRE_EQ(ZSTD_decompress(decoded, size, body, reply->length), size);
    free(body);
    body = decoded;
  } else {
    REQUIRE_EQ(reply->length, size);
  }
  REQUIRE_OK(memcmp(body, expected, size));
  free(body);
  free(expected);
}

reply_t expect_file(int fd, size_t size) {
  reply_t reply = read_head(fd);

  REQUIRE_EQ(reply.status, 200);
  expect_body(fd, &reply, size);
  return reply;
}

reply_t expect_status(int fd, int status) {
  reply_t reply = read_head(fd);

  REQUIRE_EQ(reply.status, status);
  REQUIRE_EQ(reply.length, 0);
  return reply;
}

void expect_end(int fd) {
  char byte;

  REQUIRE_EQ(recv(fd, &byte, 1, 0), 0);
  close(fd);
}
