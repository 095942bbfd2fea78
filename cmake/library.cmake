# uvsched_library(TARGET): what every library that users link has in common.
function(uvsched_library target)
  set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
  uvsched_strict(${target})
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS "${exports}")
  # Threads may still run its code after a plugin's dlclose(), hence nodelete. A DLL
  # pins itself, and macOS never unloads a library that has thread-local variables.
  if(NOT WIN32 AND NOT APPLE)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
  endif()
endfunction()
