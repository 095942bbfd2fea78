install(TARGETS uvsched)
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

# Paths relative to the .pc file keep `cmake --install --prefix` working.
foreach(dir LIBDIR INCLUDEDIR)
  file(RELATIVE_PATH UVSCHED_PC_${dir}
    "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_${dir}}")
endforeach()
configure_file(cmake/uvsched.pc.in uvsched.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/uvsched.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
