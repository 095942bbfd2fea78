/* A private thread, from its first instruction to its last, however it ends. */
#ifndef UVS_EXEC_THREAD_H
#define UVS_EXEC_THREAD_H

void uvs__worker_main(void* arg);

#endif
