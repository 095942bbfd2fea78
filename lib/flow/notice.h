/* Lists of promises that one event settles together. The caller guards them,
 * and settles them with no lock held. */
#ifndef UVS_FLOW_NOTICE_H
#define UVS_FLOW_NOTICE_H

#include "flow/future.h"

int uvs__notice_add(uvs__list_t* notices, uvs_future_t** future);
void uvs__notices_settle(uvs__list_t* notices,
                         int status,
                         uvs__agenda_t* agenda);

#endif
