#include "site.h"

#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/test.h"

static char directory[] = "/tmp/uvsched-test-XXXXXX";

char* site_content(size_t size) {
  char* bytes = malloc(size + 1);
  uint64_t state = size;

  REQUIRE(bytes != NULL);
  for (size_t i = 0; i < size; i++) {
    state = state * UINT64_C(6364136223846793005) + 1;
    bytes[i] = (char) (state >> 62);
  }
  return bytes;
}

void site_write(const char* path, size_t size) {
  FILE* file = fopen(path, "w");
  char* bytes = site_content(size);

  REQUIRE(file != NULL);
  REQUIRE_EQ(fwrite(bytes, 1, size, file), size);
  REQUIRE_OK(fclose(file));
  free(bytes);
}

void site_create_empty(void) {
  REQUIRE(mkdtemp(directory) != NULL);
  REQUIRE_OK(chdir(directory));
}

void site_create(void) {
  site_create_empty();
  REQUIRE_OK(mkdir("root", 0700));
  site_write("root/small", SMALL_SIZE);
  site_write("root/large", LARGE_SIZE);
}

static int remove_entry(const char* path,
                        const struct stat* info,
                        int type,
                        struct FTW* place) {
  (void) info;
  (void) type;
  (void) place;
  return remove(path);
}

void site_remove(void) {
  REQUIRE_OK(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}
