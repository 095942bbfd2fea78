/* How the examples' programs read numbers, and give up. */
#ifndef EXAMPLES_PROGRAM_H
#define EXAMPLES_PROGRAM_H

/* Each program defines these. */
extern const char program_name[];
extern const char program_usage[];

/* Any thread. Exit with status 1, saying "cannot ACTION OBJECT: WHY". */
_Noreturn void fail(const char* action, const char* object, const char* why);
/* The same if `err` is a libuv error. */
void check(int err, const char* action, const char* object);
/* The same if an allocation failed. */
void* allocated(void* memory);

/* Exit with status 2 for a bad command line. */
_Noreturn void refuse(const char* problem, const char* text);
/* `what` is what to call it when it is refused, such as "a port". */
int parse_number(const char* text, const char* what, int min, int max);

#endif
