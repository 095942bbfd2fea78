/* Which file a target names, and that none is outside the root. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/client.h"

enum { INNER_SIZE = 11, SECRET_SIZE = 13 };

static int fd;

static void start(int setup) {
  server_start(setup);
  REQUIRE_OK(mkdir("root/dir", 0700));
  site_write("root/dir/inner", INNER_SIZE);
  /* A name that begins with the root's. */
  REQUIRE_OK(mkdir("root-sibling", 0700));
  site_write("root-sibling/inner", SECRET_SIZE);
  site_write("secret", SECRET_SIZE);
  fd = client_connect();
}

static void finish(void) {
  close(fd);
  server_finish();
}

static void names_file(const char* target, size_t size) {
  reply_t reply;

  send_get(fd, target, "");
  reply = read_head(fd);
  ck_assert_msg(reply.status == 200, "%s: %d", target, reply.status);
  expect_body(fd, &reply, size);
}

static void is_refused(const char* target, int status) {
  reply_t reply;

  send_get(fd, target, "");
  reply = read_head(fd);
  ck_assert_msg(reply.status == status, "%.99s: %d", target, reply.status);
}

TEST_EACH(names_are_percent_decoded_once, SETUPS) {
  start(_i);
  site_write("root/a b+c?#\n\xc3\xa9", 1);
  site_write("root/%41", 2);
  site_write("root/A", 3);
  site_write("root/..a..", 4);
  names_file("/a%20b+c%3F%23%0a%C3%a9", 1);
  names_file("/%2541", 2);
  names_file("/%41", 3);
  names_file("/..a..", 4);
  names_file("/dir%2Finner", INNER_SIZE);
  is_refused("/small%00", 400);
  is_refused("/small%", 400);
  is_refused("/small%4", 400);
  is_refused("/small%4g", 400);
  is_refused("/small%-1", 400);
  is_refused("*", 400);
  finish();
}

TEST_EACH(only_the_path_of_a_target_counts, SETUPS) {
  start(_i);
  names_file("/small?", SMALL_SIZE);
  names_file("/small?a=%zz&b=%00&c=/../large", SMALL_SIZE);
  names_file("/small#part", SMALL_SIZE);
  names_file("http://127.0.0.1/small?x", SMALL_SIZE);
  is_refused("http://127.0.0.1?/small", 404);
  finish();
}

TEST_EACH(only_regular_files_are_served, SETUPS) {
  char long_name[8000] = "/";

  start(_i);
  REQUIRE_OK(mkfifo("root/fifo", 0600));
  REQUIRE_OK(mknod("root/socket", S_IFSOCK | 0600, 0));
  is_refused("/", 404);
  is_refused("/dir", 404);
  is_refused("/dir/", 404);
  is_refused("/small/", 404);
  is_refused("/fifo", 404);
  is_refused("/socket", 404);
  memset(long_name + 1, 'a', 300);
  is_refused(long_name, 404);
  memset(long_name + 1, 'a', sizeof(long_name) - 2);
  is_refused(long_name, 404);
  finish();
}

TEST_EACH(dots_work_only_inside_the_root, SETUPS) {
  char* absolute;

  start(_i);
  names_file("/dir/../small", SMALL_SIZE);
  names_file("//./dir//inner", INNER_SIZE);
  is_refused("/..", 404);
  is_refused("/../secret", 404);
  is_refused("/%2e%2E%2fsecret", 404);
  is_refused("/dir/../../secret", 404);
  is_refused("/../root-sibling/inner", 404);
  absolute = realpath("secret", NULL);
  REQUIRE(absolute != NULL);
  is_refused(absolute, 404);
  free(absolute);
  finish();
}

TEST_EACH(links_work_only_inside_the_root, SETUPS) {
  char* absolute;

  start(_i);
  absolute = realpath("root/small", NULL);
  REQUIRE(absolute != NULL);
  REQUIRE_OK(symlink(absolute, "root/absolute"));
  free(absolute);
  REQUIRE_OK(symlink("../small", "root/dir/up"));
  REQUIRE_OK(symlink("dir", "root/alias"));
  names_file("/absolute", SMALL_SIZE);
  names_file("/dir/up", SMALL_SIZE);
  names_file("/alias/inner", INNER_SIZE);

  REQUIRE_OK(symlink("../secret", "root/out"));
  REQUIRE_OK(symlink("../root-sibling", "root/sibling"));
  REQUIRE_OK(symlink("loop", "root/loop"));
  REQUIRE_OK(symlink("missing", "root/dangling"));
  is_refused("/out", 404);
  is_refused("/sibling/inner", 404);
  is_refused("/sibling/../secret", 404);
  is_refused("/loop", 404);
  is_refused("/dangling", 404);
  finish();
}

TEST_EACH(a_directory_may_turn_into_a_link_in_mid_request, SETUPS) {
  start(_i);
  REQUIRE_OK(symlink("../root-sibling", "root/link"));
  for (int i = 0; i < 500; i++) {
    reply_t reply;
    char byte;

    send_get(fd, "/dir/inner", "");
    REPEAT_UNTIL(
        recv(fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1,
        REQUIRE_OK(renameat2(
            AT_FDCWD, "root/dir", AT_FDCWD, "root/link", RENAME_EXCHANGE)));
    reply = read_head(fd);
    if (reply.status != 404)
      expect_body(fd, &reply, INNER_SIZE);
  }
  finish();
}
