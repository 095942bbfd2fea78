pkg_check_modules(GATEWAY REQUIRED IMPORTED_TARGET jansson sqlite3)

# All but the handler, which there is in each language.
add_library(gateway_objects OBJECT connection.c main.c page.c query.c store.c tenants.c)
target_link_libraries(gateway_objects PUBLIC
  example_shared example_llhttp PkgConfig::GATEWAY PkgConfig::ZSTD)
uvsched_strict(gateway_objects)

add_executable(gateway handler.c)
target_link_libraries(gateway PRIVATE gateway_objects)
uvsched_strict(gateway)

if(UVSCHED_BUILD_CXX)
  add_executable(gateway_cxx handler.cpp)
  target_compile_features(gateway_cxx PRIVATE cxx_std_20)
  target_link_libraries(gateway_cxx PRIVATE gateway_objects)
  uvsched_strict(gateway_cxx)
endif()
