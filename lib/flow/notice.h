/* Lists of promises that one event settles together. The caller guards them,
 * and delivers with no lock held, as that may call continuations. */
#ifndef UVS_FLOW_NOTICE_H
#define UVS_FLOW_NOTICE_H

#include "flow/future.h"

int uvs__notice_add(uvs__list_t* notices, uvs_future_t** future);
void uvs__notices_deliver(uvs__list_t* notices, int status);

#endif
