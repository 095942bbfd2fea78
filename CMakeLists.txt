cmake_minimum_required(VERSION 3.20)
project(uvsched VERSION 1.0.0 LANGUAGES C
  DESCRIPTION "Private threads and loops for libuv programs")

option(UVSCHED_BUILD_TESTS "Build the tests" OFF)
option(UVSCHED_BUILD_EXAMPLES "Build the examples" OFF)
option(UVSCHED_BUILD_BENCH "Build the benchmarks" OFF)
option(UVSCHED_WERROR "Treat warnings as errors" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/strict.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv>=1.44.2)

add_subdirectory(lib)
include(cmake/install.cmake)

if(UVSCHED_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(UVSCHED_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(UVSCHED_BUILD_BENCH)
  add_subdirectory(bench)
endif()
