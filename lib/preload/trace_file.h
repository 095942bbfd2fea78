/* Recording the pools' requests, for a file that is written at exit. */
#ifndef UVS_PRELOAD_TRACE_FILE_H
#define UVS_PRELOAD_TRACE_FILE_H

/* Once. `pattern` must stay valid. */
void uvs__trace_file_start(const char* pattern);

/* Notes that this process has made a request. A forked child that makes none
 * writes no file, and so leaves its parent's alone. */
void uvs__trace_file_note_request(void);

/* Writes the file if there was a request since it was last written. exit() does
 * so too. */
void uvs__trace_file_write(void);

#endif
