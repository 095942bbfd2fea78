/* uvs_function_name(), with the dynamic linker as the judge. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uvsched.h>

#include "support/test.h"

static const char* name_of(const void* address) {
  static char name[512];

  return uvs_function_name((uintptr_t) address, name, sizeof(name));
}

TEST(a_function_of_the_program_has_its_module) {
  char name[512];

  uvs_function_name((uintptr_t) name_of, name, sizeof(name));
  REQUIRE(strstr(name, "watch_code_name" PROGRAM_SUFFIX "+0x") != NULL);
  REQUIRE_EQ(strstr(name, "name_of (") == name, REPORTS_FUNCTION_NAMES);
}

#if HAS_GLIBC
#include <dlfcn.h>
#include <unistd.h>

static Dl_info info_of(const void* address) {
  Dl_info info;

  REQUIRE(dladdr(address, &info) != 0);
  return info;
}

static void* find(const char* library, const char* function) {
  void* handle = dlopen(library, RTLD_NOW);

  REQUIRE(handle != NULL);
  return dlsym(handle, function);
}

static void put_copy(const void* of_module, const char* path) {
  uv_fs_t req;

  unlink(path);
  REQUIRE_OK(
      uv_fs_copyfile(NULL, &req, info_of(of_module).dli_fname, path, 0, NULL));
  uv_fs_req_cleanup(&req);
}

static void change_build_id(const char* path) {
  /* A note's type, NT_GNU_BUILD_ID, and its owner. The id follows. */
  static const char before_id[] = "\3\0\0\0GNU";
  FILE* file = fopen(path, "r+");
  char start[4096];
  char* note;

  REQUIRE(file != NULL && fread(start, sizeof(start), 1, file) == 1);
  note = memmem(start, sizeof(start), before_id, sizeof(before_id));
  REQUIRE(note != NULL);
  note[sizeof(before_id)] ^= 1;
  REQUIRE_OK(fseek(file, 0, SEEK_SET));
  REQUIRE_EQ(fwrite(start, sizeof(start), 1, file), 1);
  REQUIRE_OK(fclose(file));
}

TEST(an_address_within_a_function_has_its_name_module_and_offset) {
  const char* address = (char*) find("libc.so.6", "getaddrinfo") + 4;
  char expected[64];

  snprintf(expected,
           sizeof(expected),
           "getaddrinfo (libc.so.6+0x%tx)",
           address - (char*) info_of(address).dli_fbase);
  ck_assert_str_eq(name_of(address), expected);
}

TEST(a_library_that_was_replaced_or_removed_gives_no_wrong_name) {
  char directory[] = "/tmp/uvsched-XXXXXX";
  char expected[64];
  char* address;

  REQUIRE(mkdtemp(directory) != NULL);
  REQUIRE_OK(chdir(directory));
  put_copy(find("libresolv.so.2", "ns_initparse"), "plugin.so");
  address = find("./plugin.so", "ns_initparse");
  REQUIRE(strstr(name_of(address), "ns_initparse (plugin.so+0x") != NULL);
  snprintf(expected,
           sizeof(expected),
           "plugin.so+0x%tx",
           address - (char*) info_of(address).dli_fbase);

  /* The same symbols, but for one bit of the build id. */
  put_copy(find("libresolv.so.2", "ns_initparse"), "plugin.so");
  REQUIRE(strstr(name_of(address), "ns_initparse (") != NULL);
  change_build_id("plugin.so");
  ck_assert_str_eq(name_of(address), expected);

  REQUIRE_OK(truncate("plugin.so", 10));
  ck_assert_str_eq(name_of(address), expected);
  REQUIRE_OK(unlink("plugin.so"));
  ck_assert_str_eq(name_of(address), expected);
  REQUIRE_OK(rmdir(directory));
}
#else
SKIP(an_address_within_a_function_has_its_name_module_and_offset, HAS_GLIBC)
SKIP(a_library_that_was_replaced_or_removed_gives_no_wrong_name, HAS_GLIBC)
#endif

TEST(an_address_in_no_module_is_a_number_and_any_buffer_will_do) {
  char small[4] = "old";

  ck_assert_str_eq(uvs_function_name(0x1234, small, 0), "old");
  ck_assert_str_eq(uvs_function_name(0x1234, small, sizeof(small)), "0x1");
  ck_assert_str_eq(name_of(NULL), "0x0");
  REQUIRE(uvs_function_name(0x1234, NULL, 8) == NULL);
}
