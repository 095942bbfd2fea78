/* The keys, in SQLite. Every call blocks. Those that can fail return an SQLite
 * result code. */
#ifndef KVSTORE_STORE_H
#define KVSTORE_STORE_H

#include <sds.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Makes `dir` the working directory. Exits if it cannot be used. */
void store_open(const char* dir);
void store_close(void);

/* Each reading thread has a connection of its own. */
void store_attach_reader(void);
void store_detach_reader(void);
/* Calls `found` if the key exists. */
int store_get(sds key,
              void (*found)(const void* value, size_t size, void* arg),
              void* arg);

/* One thread writes. A transaction ends with store_end(), which is given the
 * first error so far, and returns SQLITE_OK once the changes are on disk. */
int store_begin(void);
int store_set(sds key, sds value);
int store_delete(sds key, int* deleted);
int store_end(int result);

/* The rest is for any thread. */

/* How much of the write-ahead log is in use. */
uint64_t store_log_bytes(void);
/* Copy the log into the database, beside the readers and the writer. */
int store_checkpoint(void);
/* Give some free pages back to the file system, copy what is left of the log
 * and truncate it. No transaction may be writing. */
int store_trim(bool* more_to_free);

#endif
