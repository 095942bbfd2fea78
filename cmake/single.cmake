# The target uvsched_single writes the library as single/uvsched.c and uvsched.h,
# with uvsched.hpp and uvsched/redirect.h beside them.
set(single "${PROJECT_BINARY_DIR}/single")
get_target_property(sources uvsched SOURCES)
file(GLOB_RECURSE inputs include/*.h include/*.hpp lib/*.[ch])

add_custom_command(OUTPUT "${single}/uvsched.c" "${single}/uvsched.h" "${single}/uvsched.hpp"
    "${single}/uvsched/redirect.h"
  COMMAND "${CMAKE_COMMAND}" "-DSOURCES=${sources}" "-DOUTPUT=${single}"
    -DVERSION=${PROJECT_VERSION} -P "${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake"
  DEPENDS ${inputs} LICENSE cmake/systems.cmake "${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake"
  VERBATIM)
add_custom_target(uvsched_single DEPENDS "${single}/uvsched.c" "${single}/uvsched.h")

if(UVSCHED_USE_SINGLE)
  add_dependencies(uvsched uvsched_single)
  set_target_properties(uvsched PROPERTIES SOURCES "${single}/uvsched.c" INCLUDE_DIRECTORIES "")
  target_include_directories(uvsched BEFORE INTERFACE "$<BUILD_INTERFACE:${single}>")
endif()
