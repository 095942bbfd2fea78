# A user's project in one LANGUAGE, C or CXX, which gets uvsched in one WAY.
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES ${LANGUAGE})

if(OWN_LIBUV)
  # Named as in libuv's own build.
  find_library(LIBUV_ARCHIVE NAMES libuv_a.a libuv.a REQUIRED)
  add_library(uv_a STATIC IMPORTED)
  set_target_properties(uv_a PROPERTIES
    IMPORTED_LOCATION "${LIBUV_ARCHIVE}" INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
  set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
endif()

if(WAY STREQUAL "find_package")
  find_package(uvsched 1.0 REQUIRED PATHS "${FROM}" NO_DEFAULT_PATH)
  find_package(uvsched REQUIRED) # as another dependency might
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(uvsched GIT_REPOSITORY "${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(uvsched)
else()
  add_subdirectory("${FROM}" uvsched)
endif()

add_executable(user_${LANGUAGE} main.c)
set_source_files_properties(main.c PROPERTIES LANGUAGE ${LANGUAGE})
target_link_libraries(user_${LANGUAGE} PRIVATE uvsched::uvsched)
