# An engine's build. It takes vecact as a subproject if VECACT_SOURCE_DIR is set, else as a package.
cmake_minimum_required(VERSION 3.22)
project(engine LANGUAGES C CXX)

if(VECACT_SOURCE_DIR)
  add_subdirectory("${VECACT_SOURCE_DIR}" vecact)
  if(TARGET vecact_test OR TARGET vecact_bench)
    message(FATAL_ERROR "A subproject must not build vecact's tests or benchmark")
  endif()
else()
  find_package(vecact 0.1 CONFIG REQUIRED)
endif()

foreach(source engine.c engine.cc)
  string(REPLACE "." "_" program ${source})
  add_executable(${program} ${source})
  target_compile_options(${program} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(${program} PRIVATE vecact::vecact)
endforeach()
