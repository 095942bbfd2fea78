/* A temporary working directory, with the server's root as "root" in it. */
#ifndef TEST_EXAMPLES_SITE_H
#define TEST_EXAMPLES_SITE_H

#include <stddef.h>

enum { SMALL_SIZE = 100, LARGE_SIZE = 700001 };

/* Enters it. The root starts with the files "small" and "large". */
void site_create(void);
void site_create_empty(void);
void site_remove(void);

/* A file's bytes follow from its size, and compress to about a third. */
void site_write(const char* path, size_t size);
/* The caller frees it. */
char* site_content(size_t size);

#endif
