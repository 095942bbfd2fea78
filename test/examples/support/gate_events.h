/* What the gated server reports, a byte each, on the socket that is its stdin.
 * It holds each compression that begins until it reads a byte or the end. */
#ifndef TEST_EXAMPLES_GATE_EVENTS_H
#define TEST_EXAMPLES_GATE_EVENTS_H

enum {
  JOB_ACCEPTED,
  JOB_REFUSED,
  JOB_BEGAN,
  JOB_COMPRESSED_A_SLICE,
  JOB_ASKED_TO_CANCEL,
  JOB_EVENTS
};

#endif
