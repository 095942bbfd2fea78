/* uvsched: private threads, with a libuv loop each, for work that must not
 * share libuv's thread pool.
 *
 * Calls return 0 or a negative UV_E* code. A bad argument is UV_EINVAL. So is a
 * call on the wrong thread, where the library can tell. In a forked child, a
 * scheduler of the parent's refuses work with UV_ESHUTDOWN. */
#ifndef UVSCHED_H
#define UVSCHED_H

#include "uvsched/base.h"
#include "uvsched/dns.h"
#include "uvsched/event.h"
#include "uvsched/executor.h"
#include "uvsched/fs.h"
#include "uvsched/future.h"
#include "uvsched/memory.h"
#include "uvsched/metrics.h"
#include "uvsched/sched.h"
#include "uvsched/service.h"
#include "uvsched/stream.h"
#include "uvsched/task.h"
#include "uvsched/trace.h"
#include "uvsched/version.h"
#include "uvsched/work.h"

#endif
