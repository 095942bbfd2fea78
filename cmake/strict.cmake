# uvsched_strict(TARGET): C11 and the project's warnings.
function(uvsched_strict target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_definitions(${target} PRIVATE
    # uv.h needs it under a strict standard. The other systems would hide their own calls.
    $<$<PLATFORM_ID:Linux>:_POSIX_C_SOURCE=200809L>
    $<$<BOOL:${UVSCHED_GENERIC}>:UVSCHED_GENERIC>)

  if(MSVC)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
    target_compile_options(${target} PRIVATE /W3 /utf-8
      $<$<COMPILE_LANG_AND_ID:C,MSVC>:/experimental:c11atomics>
      $<$<BOOL:${UVSCHED_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Wvla
      "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
      $<$<BOOL:${UVSCHED_WERROR}>:-Werror>)
  endif()
endfunction()
