find_package(PkgConfig REQUIRED)
# Global, as the tests of the examples link these too.
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET GLOBAL libllhttp)

if(LLHTTP_FOUND)
  add_library(example_llhttp ALIAS PkgConfig::LLHTTP)
else()
  # Debian's node-llhttp, unpacked by packages.sh or installed.
  find_path(LLHTTP_SHARE llhttp/llhttp.c
    PATHS ${PROJECT_SOURCE_DIR}/build/llhttp/usr/share /usr/share NO_DEFAULT_PATH)
  if(NOT LLHTTP_SHARE)
    message(FATAL_ERROR "The examples need llhttp. Install it, or let examples/run fetch it.")
  endif()
  add_library(example_llhttp STATIC
    ${LLHTTP_SHARE}/llhttp/api.c ${LLHTTP_SHARE}/llhttp/http.c ${LLHTTP_SHARE}/llhttp/llhttp.c)
  target_include_directories(example_llhttp SYSTEM PUBLIC ${LLHTTP_SHARE}/include/llhttp)
  set_target_properties(example_llhttp PROPERTIES C_CLANG_TIDY "" EXPORT_COMPILE_COMMANDS OFF)
endif()

add_library(example_shared STATIC shared/load.c shared/program.c shared/server.c)
target_include_directories(example_shared PUBLIC .)
target_link_libraries(example_shared PUBLIC uvsched::uvsched)
uvsched_strict(example_shared)

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE uvsched::uvsched)
uvsched_strict(hello)

add_subdirectory(fileserver)
add_subdirectory(gateway)
add_subdirectory(watchdog)
add_subdirectory(kvstore)
if(UVSCHED_BUILD_REDIS)
  add_subdirectory(cluster)
endif()
