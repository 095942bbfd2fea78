# A project of its own, as an addon's would be. NODE_HEADERS holds node_api.h.
cmake_minimum_required(VERSION 3.20)
project(primes LANGUAGES C)

# The node program exports its own libuv: use its headers, and link no other.
add_library(node INTERFACE)
target_include_directories(node SYSTEM INTERFACE "${NODE_HEADERS}")
set(UVSCHED_LIBUV_TARGET node)
add_subdirectory(../.. uvsched)

add_library(primes MODULE addon.c call.c primes.c)
set_target_properties(primes PROPERTIES PREFIX "" SUFFIX .node C_VISIBILITY_PRESET hidden)
target_link_libraries(primes PRIVATE uvsched::uvsched)
# Keep this copy of uvsched private, and loaded after a worker thread has ended.
target_link_options(primes PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
uvsched_strict(primes)
