/* A program that cannot have the pools is told why, and runs without them. */
#include <sys/stat.h>
#include <unistd.h>

#include "preload/support/run.h"

enum { NOBODY = 65534 };

/* The bystander runs its plugin twice. */
static void require_libuvs_pool(const char* version, const char* reason) {
  outcome_t outcome;

  REQUIRE_OK(setenv("MOCK_VERSION", version, 1));
  outcome = RUN(UVSCHED_RUN, BYSTANDER, "load", WITH_MOCK);
  REQUIRE_HOLDS(outcome.text, "warning: the program keeps libuv's pool: ");
  REQUIRE_HOLDS(outcome.text, reason);
  ck_assert_str_eq(strchr(outcome.text, '\n'),
                   "\nqueued\ncancelled\nqueued\ncancelled\n");
  REQUIRE_OK(outcome.status);
}

TEST(a_libuv_that_is_too_old_or_too_new_keeps_its_pool) {
  require_libuvs_pool("012c01", "it has libuv 1.44.1, and needs");
  require_libuvs_pool("020000", "it has libuv 2.0.0, and needs");
}

TEST(so_does_one_that_lacks_a_function) {
  require_libuvs_pool("012c02", "its libuv lacks uv_");
}

/* Without the preload, the dynamic linker would have refused the plugin. */
TEST(a_call_with_no_libuv_behind_it_is_an_error) {
  EXPECT_RUN(127,
             "called libuv, but has not loaded it",
             UVSCHED_RUN,
             BYSTANDER,
             "load",
             WITHOUT_LIBUV);
}

static void copy_true(uid_t owner, gid_t group, mode_t mode) {
  REQUIRE_PRINTS("", "/bin/cp", "-f", "/bin/true", "true");
  REQUIRE_OK(chown("true", owner, group));
  REQUIRE_OK(chmod("true", mode));
}

/* Only root can give a file away. */
TEST_EACH(a_program_that_changes_its_user_or_group_gets_a_warning,
          geteuid() == 0) {
  static const mode_t modes[] = {S_ISUID | 0755, S_ISGID | 0755};

  site_create_empty();
  for (int i = 0; i < COUNT_OF(modes); i++) {
    copy_true(NOBODY, NOBODY, modes[i]);
    EXPECT_RUN(0, "./true gains privileges", UVSCHED_RUN, "./true");
  }

  /* An empty entry of PATH is the current directory. */
  REQUIRE_OK(setenv("PATH", "/no/such/directory:", 1));
  EXPECT_RUN(0, "true gains privileges", UVSCHED_RUN, "true");
  site_remove();
}

TEST(one_that_stays_who_it_is_gets_none) {
  site_create_empty();
  copy_true(getuid(), getgid(), S_ISUID | S_ISGID | 0755);
  REQUIRE(strstr(RUN(UVSCHED_RUN, "./true").text, "privileges") == NULL);
  site_remove();
}
