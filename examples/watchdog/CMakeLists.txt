add_executable(watchdog main.c)
target_link_libraries(watchdog PRIVATE uvsched::uvsched)
uvsched_strict(watchdog)
