/* Keeping a file of the pools' metrics up to date. */
#ifndef UVS_PRELOAD_METRICS_FILE_H
#define UVS_PRELOAD_METRICS_FILE_H

/* Any thread. Unless this process has done so already, starts a thread that
 * replaces the file each second. `pattern` must stay valid. */
void uvs__metrics_file_start(const char* pattern);

/* Writes the file for the last time, if it was started. exit() does so too. */
void uvs__metrics_file_finish(void);

#endif
