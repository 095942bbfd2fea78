include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/uvsched")

install(TARGETS uvsched EXPORT uvschedTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" PATTERN redis.h EXCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/uvsched")

install(EXPORT uvschedTargets NAMESPACE uvsched:: DESTINATION "${config_dir}")
configure_file(cmake/uvschedConfig.cmake.in uvschedConfig.cmake @ONLY)
write_basic_package_version_file(uvschedConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  cmake/libuv.cmake
  "${PROJECT_BINARY_DIR}/uvschedConfig.cmake"
  "${PROJECT_BINARY_DIR}/uvschedConfigVersion.cmake"
  DESTINATION "${config_dir}")

# Paths relative to the .pc file keep `cmake --install --prefix` working.
foreach(dir LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH UVSCHED_PC_${dir}
    "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${dir}}")
endforeach()
set(UVSCHED_PC_LIBS -pthread)
set(UVSCHED_PC_CFLAGS "")
if(WIN32)
  set(UVSCHED_PC_LIBS -lws2_32)
  if(BUILD_SHARED_LIBS)
    set(UVSCHED_PC_CFLAGS " -DUVSCHED_USING_DLL")
  endif()
endif()
configure_file(cmake/uvsched.pc.in uvsched.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/uvsched.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(UVSCHED_BUILD_PRELOAD)
  install(TARGETS uvsched-run)
  install(TARGETS uvsched-preload LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

# With targets of its own, so that a user of the core alone needs no hiredis.
if(UVSCHED_BUILD_REDIS)
  install(TARGETS uvsched-redis EXPORT uvschedRedisTargets)
  install(EXPORT uvschedRedisTargets NAMESPACE uvsched:: DESTINATION "${config_dir}")
  install(FILES include/uvsched/redis.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/uvsched")
  configure_file(cmake/uvsched-redis.pc.in uvsched-redis.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/uvsched-redis.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endif()
