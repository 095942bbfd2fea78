# The files of lib/os/ that each system is built from. lib/os/system.h makes the
# same choice for the single file.
set(UVSCHED_SYSTEMS linux darwin freebsd generic windows)

set(posix posix/loop_init.c posix/process.c posix/stream.c posix/thread.c posix/wait.c)
set(not_linux generic/poller.c generic/stack.c generic/system_call.c)

set(UVSCHED_OS_linux ${posix} posix/cpu_clock.c elf/symbol.c
  linux/poller.c linux/stack.c linux/thread.c linux/thread_id.c)
set(UVSCHED_OS_darwin ${posix} ${not_linux} generic/nice.c
  darwin/cpu_clock.c darwin/symbol.c darwin/thread.c)
set(UVSCHED_OS_freebsd ${posix} ${not_linux} generic/nice.c
  posix/cpu_clock.c elf/symbol.c freebsd/thread.c)
set(UVSCHED_OS_generic ${posix} ${not_linux} generic/nice.c
  posix/cpu_clock.c elf/symbol.c generic/thread.c)
set(UVSCHED_OS_windows ${not_linux}
  windows/cpu_clock.c windows/loop_init.c windows/process.c windows/stream.c
  windows/symbol.c windows/thread.c windows/thread_exit.c windows/wait.c)

string(TOLOWER "${CMAKE_SYSTEM_NAME}" UVSCHED_SYSTEM)
if(UVSCHED_GENERIC OR NOT UVSCHED_SYSTEM IN_LIST UVSCHED_SYSTEMS)
  set(UVSCHED_SYSTEM generic)
endif()
