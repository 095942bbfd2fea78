/* GET, on a scheduler whose threads have a connection to the store each. */
#ifndef KVSTORE_READERS_H
#define KVSTORE_READERS_H

#include "command.h"

void readers_start(void);
/* The commands that were accepted still finish. */
void readers_close(void);

/* After 0, its `on_finished` will run on the default loop. */
int readers_submit(command_t* command);

#endif
