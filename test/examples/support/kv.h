/* The key-value server, with its files in "store", and a blocking client. */
#ifndef TEST_EXAMPLES_KV_H
#define TEST_EXAMPLES_KV_H

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "client.h"

/* For TEST_EACH(name, MODES). The others are in server.h. */
enum { PACED = ISOLATED + 1, MODES };

#define MB 1000000
#define MIB ((size_t) 1 << 20)

/* Sanitized runs are there to find faults, and do less of the same work. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SCALED(plain, sanitized) (sanitized)
#else
#define SCALED(plain, sanitized) (plain)
#endif

/* In a new directory. Each of these returns a connection. */
int kv_start(int mode);
/* On the files that are there. `option` may be NULL. */
int kv_restart(int mode, const char* option);
/* It must exit with status 0. */
void kv_stop(int signum);
/* Closes `fd`, stops it, checks the database and removes the files. */
void kv_finish(int fd);

/* As redisFormatCommand(): %s and %b are whole words. */
void send_command(int fd, const char* format, ...);
void expect_bytes(int fd, const char* bytes, size_t size);
void expect_text(int fd, const char* text);
void expect_bulk(int fd, const char* bytes, size_t size);
/* With its CRLF. Valid until the next call. */
const char* read_line(int fd);
void exchange(int fd, const char* request, const char* reply);
/* Sends `text` again and again until the server has taken nothing for a while,
 * and returns how many bytes went. */
size_t send_until_blocked(int fd, const char* text);

long info_field(int fd, const char* name);
long file_size(const char* path); /* 0 if there is none */
long store_size(void);

/* Another program's connection, which has run `sql` and holds its locks. */
sqlite3* intrude(const char* sql);

#endif
