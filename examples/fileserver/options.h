/* The command line. */
#ifndef FILESERVER_OPTIONS_H
#define FILESERVER_OPTIONS_H

typedef enum {
  MODE_INLINE,
  MODE_THREADPOOL,
  MODE_ISOLATED,
  MODE_MOVED
} server_mode_t;

typedef enum { MOVE_NONE, MOVE_ALL, MOVE_HEAVY } move_t;

typedef struct {
  const char* root;
  int port;
  server_mode_t mode;
  move_t move;
} options_t;

/* Exits with status 2 after a bad command line, and with 0 after --help. */
options_t options_parse(int argc, char** argv);

#endif
