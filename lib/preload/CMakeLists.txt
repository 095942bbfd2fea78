# libuvsched-preload.so, and uvsched-run, which starts a program with it.

# The preload holds its own copy of the core, and links no libuv: it must use the
# program's. So that copy calls libuv through pointers, one for each function
# that the ordinary build of the core refers to.
set(symbols "${CMAKE_CURRENT_BINARY_DIR}/libuv_symbols.h")
add_custom_command(OUTPUT "${symbols}"
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJECTS=$<TARGET_OBJECTS:uvsched>"
    "-DOUTPUT=${symbols}" -P "${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake"
  DEPENDS uvsched symbols.cmake
  VERBATIM)
add_custom_target(uvsched_preload_symbols DEPENDS "${symbols}")

add_library(uvsched_preload_shared OBJECT linked_in.c message.c settings.c)
add_library(uvsched-preload MODULE
  "${single}/uvsched.c" bind.c interpose.c metrics_file.c pools.c replace.c start.c
  trace_file.c)
add_executable(uvsched-run reach.c run.c)

foreach(target uvsched_preload_shared uvsched-preload uvsched-run)
  uvsched_strict(${target})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE= UVSCHED_NO_REDIRECT)
  target_include_directories(${target} PRIVATE ..)
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endforeach()

add_dependencies(uvsched-preload uvsched_single uvsched_preload_symbols)
set_source_files_properties("${single}/uvsched.c" PROPERTIES
  GENERATED ON
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/pointers.h"
  OBJECT_DEPENDS "${symbols}")
target_include_directories(uvsched-preload PRIVATE
  "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(uvsched-preload SYSTEM PRIVATE
  "$<TARGET_PROPERTY:uvsched::libuv,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(uvsched-preload PRIVATE UVS_EXTERN=
  "$<TARGET_PROPERTY:uvsched::libuv,INTERFACE_COMPILE_DEFINITIONS>")
target_link_libraries(uvsched-preload PRIVATE
  uvsched_preload_shared Threads::Threads ${CMAKE_DL_LIBS})
# -z defs fails the build if any call of libuv does not go through a pointer.
target_link_options(uvsched-preload PRIVATE
  LINKER:-z,defs LINKER:-z,nodelete
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

file(RELATIVE_PATH library_dir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(uvsched-run PRIVATE
  VERSION="${PROJECT_VERSION}"
  LIBRARY_DIR="${library_dir}"
  LIBRARY_NAME="$<TARGET_FILE_NAME:uvsched-preload>")
target_link_libraries(uvsched-run PRIVATE uvsched_preload_shared)
add_dependencies(uvsched-run uvsched-preload)
