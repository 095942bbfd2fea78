/* The scheduler, and an executor for each tenant. For the loop's thread. */
#ifndef GATEWAY_TENANTS_H
#define GATEWAY_TENANTS_H

#include <stdbool.h>

#include "request.h"

/* `names` must stay valid. Without `limited`, all of them share the pool. */
void tenants_open(char** names, int count, bool limited, int timeout_ms);
/* Fills in all but the body. False if there is no such tenant. */
bool tenants_assign(request_t* request, const char* name);
/* Lets the requests that have begun finish. */
void tenants_close(void);

#endif
