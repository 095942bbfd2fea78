/* What is sent for a file, and in which encoding. */
#include "support/client.h"

TEST_EACH(files_of_every_size_arrive_whole, SETUPS) {
  /* The server reads and compresses 256 KiB at a time. */
  static const size_t sizes[] = {0, 1, 262143, 262144, 262145, 3000000};
  int fd;

  server_start(_i);
  fd = client_connect();
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    reply_t reply;

    site_write("root/file", sizes[i]);
    send_get(fd, "/file", "");
    REQUIRE(!expect_file(fd, sizes[i]).compressed);
    send_get(fd, "/file", ZSTD);
    reply = expect_file(fd, sizes[i]);
    REQUIRE(reply.compressed);
    REQUIRE(has_header(&reply, "Vary: Accept-Encoding"));
    REQUIRE(sizes[i] < 1000 || reply.length < sizes[i] / 2);
  }
  close(fd);
  server_finish();
}

TEST_EACH(a_huge_file_is_streamed_as_it_is, SETUPS) {
  const off_t size = (off_t) 5 << 30;
  char bytes[64 * 1024];
  size_t total = 0;
  ssize_t count;
  reply_t reply;
  int fd;

  server_start(_i);
  REQUIRE_OK(truncate("root/large", size));
  fd = client_connect();
  send_get(fd, "/large", ZSTD);
  reply = read_head(fd);
  REQUIRE(!reply.compressed);
  REQUIRE_EQ(reply.length, size);

  /* When it shrinks, only closing can tell the client that it has too little.
   */
  REQUIRE_OK(truncate("root/large", 0));
  while ((count = recv(fd, bytes, sizeof(bytes), 0)) > 0)
    total += (size_t) count;
  REQUIRE_EQ(count, 0);
  REQUIRE(total < reply.length);
  close(fd);
  server_finish();
}

TEST_EACH(accept_encoding_decides, SETUPS) {
  static const struct {
    const char* headers;
    int compressed;
  } cases[] = {
      {"accept-ENCODING:ZSTD\r\n", 1},
      {"Accept-Encoding: gzip, deflate, br, zstd\r\n", 1},
      {"Accept-Encoding: ,gzip;q=0,\tzstd ; q=0.001 ,,\r\n", 1},
      {"Accept-Encoding: zstd;q=1.0, *;q=0\r\n", 1},
      {"Accept-Encoding: *\r\n", 1},
      {"Accept-Encoding: zstd\r\nAccept-Encoding: gzip\r\n", 1},
      {"Accept-Encoding: gzip\r\nAccept-Encoding: zstd\r\n", 1},
      {"", 0},
      {"Accept-Encoding:\r\nOther: zstd\r\n", 0},
      {"Accept-Encoding: ;, ;;\r\n", 0},
      {"Accept-Encoding: gzip, identity\r\n", 0},
      {"Accept-Encoding: zstd;q=0\r\n", 0},
      {"Accept-Encoding: gzip, zstd; Q=0.000\r\n", 0},
      {"Accept-Encoding: zstd;q=0, *\r\n", 0},
      {"Accept-Encoding: *, zstd;q=0\r\n", 0},
      {"Accept-Encoding: *;q=0, identity\r\n", 0},
      {"Accept-Encoding: zstdx, xzstd, zst\r\n", 0},
      {"Accept-Encoding-X: zstd\r\nAccept: zstd\r\n", 0},
  };
  int fd;

  server_start(_i);
  fd = client_connect();
  for (int i = 0; i < COUNT_OF(cases); i++) {
    send_get(fd, "/small", cases[i].headers);
    ck_assert_msg(expect_file(fd, SMALL_SIZE).compressed == cases[i].compressed,
                  "%s",
                  cases[i].headers);
  }
  close(fd);
  server_finish();
}
