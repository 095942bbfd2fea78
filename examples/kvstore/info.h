/* INFO. */
#ifndef KVSTORE_INFO_H
#define KVSTORE_INFO_H

#include "command.h"

void info_reply(command_t* command);

#endif
