# vecact_warnings(<target>) turns on the project's warnings.
function(vecact_warnings target)
  set(flags -Wall -Wextra -Wshadow)
  list(JOIN flags "," host_flags)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:${flags};-Wpedantic;-Wconversion>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_flags}>")
  if(VECACT_WERROR)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
  endif()
endfunction()
