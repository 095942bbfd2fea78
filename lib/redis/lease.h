/* Keeping this node's entries from turning idle, and giving back those that the
 * server counts as this node's but that never arrived.
 *
 * Both go by the server's list of this node's entries, not by the jobs here. So
 * an entry is renewed even while it is still crossing a slow link.
 *
 * A listed entry that the node does not hold is either in the reply to the
 * current read, or was in a reply that got lost. An audit tells which: it is a
 * pass over the list while no read is out. One follows each connection, a
 * close, and any pass that met such an entry, since the server may run a read
 * from an old connection at any time. */
#ifndef UVS_REDIS_LEASE_H
#define UVS_REDIS_LEASE_H

#include "redis/stream.h"

typedef struct {
  uv_timer_t timer;
  bool renewal_due;
  bool audit_due;
  bool auditing;     /* the current pass is an audit */
  size_t unanswered; /* its commands */

  bool had_contact;    /* the server has answered a pass */
  uint64_t contact_at; /* when it last did, or else when the node started */
  uint64_t outage_ms;  /* the sum of the recent outages */
  uint64_t outage_ended_at;
} uvs__redis_leases_t;

void uvs__redis_leases_start(uvs_redis_t* node);
void uvs__redis_leases_close(uvs_redis_t* node);
/* Begins a pass, if one is due. */
void uvs__redis_leases_step(uvs_redis_t* node);
/* After a lost connection. */
void uvs__redis_leases_reset(uvs_redis_t* node);

void uvs__redis_request_audit(uvs_redis_t* node);
/* While this is true, no read may be sent. */
bool uvs__redis_needs_audit(const uvs_redis_t* node);

/* How long another node's entry must be idle before that node counts as dead.
 * It is `claim_idle_ms` plus the time in which this node lately had no server
 * either, for then the other may have had no way to renew. */
uint64_t uvs__redis_lease_ms(const uvs_redis_t* node);

#endif
