/* Reading regular files beneath one root, with asynchronous uv_fs_*(). */
#ifndef FILESERVER_FILE_H
#define FILESERVER_FILE_H

#include <stdint.h>
#include <uv.h>

typedef struct file_s file_t;
typedef void (*file_cb)(file_t* file, int status);

struct file_s {
  void* data;
  uint64_t size;
  uint64_t unread;

  uv_loop_t* loop;
  uv_fs_t req;
  uv_file fd;
  uv_buf_t unfilled;
  file_cb cb;
};

/* Once, before any file is opened. */
int file_set_root(const char* directory);

void file_init(file_t* file, uv_loop_t* loop, void* data);

/* These two report every outcome to `cb`, perhaps before they return. */

/* UV_ENOENT also stands for all that is outside the root or not a plain file.
 */
void file_open(file_t* file, const char* path, file_cb cb);
/* Fill `buffer` with the next bytes. UV_EOF: the file has shrunk. */
void file_read(file_t* file, uv_buf_t buffer, file_cb cb);

/* Harmless on a file that is not open. */
void file_close(file_t* file);

#endif
