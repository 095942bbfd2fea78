/* Giving up on one private thread, and letting it come back afterwards. */
#ifndef TEST_SUPPORT_ABANDON_H
#define TEST_SUPPORT_ABANDON_H

#include "support/fixture.h"

/* fixture_start() with two threads, and with `give_up_ms` set. */
void abandon_start(void);
void abandon_start_with(uvs_options_t options);

/* Every callback under test calls one of these two. The first call of the
 * second blocks until the scheduler has given up on its thread. */
void note_user_code(void);
void get_stuck(void);

/* Closes the scheduler, which must give up. Then lets the thread come back and
 * end, and requires that nothing was noted since the close callback. */
void abandon_finish(void);

#endif
