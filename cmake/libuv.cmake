# Read by the build, and installed for find_package(uvsched).

set(UVSCHED_NO_LIBUV "uvsched needs libuv 1.44.2 or later. Install it with pkg-config \
(on Debian: libuv1-dev), or define its target first and name that in UVSCHED_LIBUV_TARGET.")

# uvsched_find_libuv(SHARED): define uvsched::libuv, if there is a libuv. A
# process must hold one copy only, so the parent project's comes first.
function(uvsched_find_libuv shared)
  # libuv's own build defines both kinds. A static one, linked last, adds
  # nothing to a program that has the shared one; in a shared uvsched it would.
  set(candidates uv libuv::uv libuv::libuv)
  if(shared)
    list(APPEND candidates uv_a libuv::uv_a)
  else()
    list(PREPEND candidates uv_a libuv::uv_a)
  endif()

  if(UVSCHED_LIBUV_TARGET)
    if(NOT TARGET ${UVSCHED_LIBUV_TARGET})
      message(FATAL_ERROR "UVSCHED_LIBUV_TARGET: there is no target ${UVSCHED_LIBUV_TARGET} yet")
    endif()
    set(candidates ${UVSCHED_LIBUV_TARGET})
  endif()

  set(libuv "")
  foreach(candidate IN LISTS candidates)
    if(TARGET ${candidate})
      set(libuv ${candidate})
      break()
    endif()
  endforeach()

  if(NOT libuv)
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(UVSCHED_LIBUV QUIET IMPORTED_TARGET libuv>=1.44.2)
    endif()
    set(libuv PkgConfig::UVSCHED_LIBUV)
  endif()

  if(TARGET ${libuv} AND NOT TARGET uvsched::libuv)
    add_library(uvsched::libuv INTERFACE IMPORTED)
    target_link_libraries(uvsched::libuv INTERFACE ${libuv})
  endif()
endfunction()
