# The tests of uvsched.hpp: one program for each standard, as C++ builds slowly.
function(add_cxx_test name standard)
  add_executable(cxx_${name} ${name}.cpp)
  uvsched_strict(cxx_${name})
  set_target_properties(cxx_${name} PROPERTIES
    CXX_STANDARD ${standard} CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
  target_link_libraries(cxx_${name} PRIVATE test_support)
  add_test(NAME cxx_${name} COMMAND cxx_${name})
endfunction()

add_cxx_test(futures 17)
add_cxx_test(coroutines 20)
