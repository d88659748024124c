# The settings that every object of the library shares. They come after the user's flags: the
# kernels need IEEE arithmetic with no contraction, and are of no use unoptimised. Vectorising
# the copies of small argument structs stalls store forwarding, which a short call feels.
function(vecact_library_settings target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/include" .)
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${VECACT_HAVE_CUDA}>:VECACT_HAVE_CUDA>)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17 CUDA_STANDARD 17 POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-O3;-fno-fast-math;-ffp-contract=off;-fno-exceptions;-fno-tree-slp-vectorize>")
  if(is_sanitized)  # Instrumented kernels compile many times faster this way.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
  endif()
  vecact_warnings(${target})
endfunction()

add_library(vecact api/backends.cc api/elementwise.cc api/fused.cc api/op_info.cc api/reduction.cc
            api/snake.cc api/snake_backward.cc api/snake_prepare.cc api/softmax.cc core/backends.cc
            core/map_call.cc core/messages.cc core/packed_rows.cc cpu/simd/detect.cc)
add_library(vecact::vecact ALIAS vecact)
vecact_library_settings(vecact)
target_include_directories(vecact INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_definitions(vecact PRIVATE VECACT_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(vecact PRIVATE m)
set_target_properties(vecact PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 UNITY_BUILD OFF)

# A project with no C++ compiler cannot honour a C++ feature, and does not need it.
target_compile_features(vecact INTERFACE "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")

if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # With any of the user's fast-math flags, g++ would link start-up code that sets flush-to-zero.
  target_link_options(vecact PRIVATE -O3 -fno-fast-math -fno-unsafe-math-optimizations
                      "LINKER:--as-needed"
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_property(TARGET vecact APPEND PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endif()

if(NOT VECACT_LEAVE_OUT MATCHES "^(avx2|avx512|)$")
  message(FATAL_ERROR "vecact: VECACT_LEAVE_OUT is avx2 or avx512, not ${VECACT_LEAVE_OUT}")
endif()

# Each backend has a file for each of these. The slowest to compile come first.
set(families unary binary fused softmax channel_snake antialias snake_backward snake reduction
    conversion)

# Compiles the CPU kernels once more, for one backend and with any further flags;
# src/cpu/simd/target.h explains how.
function(vecact_add_cpu_backend backend highway_target)
  if(backend STREQUAL VECACT_LEAVE_OUT)
    return()
  endif()
  list(TRANSFORM families REPLACE ".+" "cpu/kernels/\\0.cc" OUTPUT_VARIABLE sources)
  add_library(vecact_${backend} OBJECT ${sources})
  vecact_library_settings(vecact_${backend})
  target_compile_options(vecact_${backend} PRIVATE ${ARGN})
  target_include_directories(vecact_${backend} SYSTEM PRIVATE "${VECACT_HIGHWAY_INCLUDE_DIR}")
  # Renaming Highway's namespace keeps a static link apart from the program's own Highway.
  target_compile_definitions(vecact_${backend} PRIVATE
    VECACT_TARGET=${backend} HWY_BASELINE_TARGETS=${highway_target} hwy=vecact_hwy
    HWY_COMPILE_ONLY_STATIC HWY_HEADER_ONLY HWY_DISABLE_PCLMUL_AES HWY_IS_DEBUG_BUILD=0)
  string(TOUPPER ${backend} upper)
  target_compile_definitions(vecact PRIVATE VECACT_HAVE_${upper})
  target_sources(vecact PRIVATE $<TARGET_OBJECTS:vecact_${backend}>)
endfunction()

vecact_add_cpu_backend(scalar HWY_SCALAR)
# The compiler's own _Float16 would call into a libgcc_s that older systems lack.
target_compile_definitions(vecact_scalar PRIVATE HWY_HAVE_SCALAR_F16_TYPE=0)
if(VECACT_SCALAR_ONLY)
  message(STATUS "vecact: no vector CPU backend")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  # Ordering instructions before registers are assigned avoids spills: 10% on precise gelu. With
  # AVX2's 16 registers, it costs most kernels as much as it gains them.
  set(schedule -fschedule-insns -fsched-pressure)
  # g++ would copy a struct of registers in halves and clear one with `rep stos`, and the next load
  # would wait for either: 60% on elu. These flags allow no further instruction set.
  set(whole_moves -mmove-max=256 -mstore-max=256 -fno-tree-loop-distribute-patterns)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
    set(schedule "")
    set(whole_moves "")
  endif()
  vecact_add_cpu_backend(avx2 HWY_AVX2 ${whole_moves})
  vecact_add_cpu_backend(avx512 HWY_AVX3 ${schedule})
  set_property(SOURCE cpu/kernels/antialias.cc PROPERTY COMPILE_OPTIONS
               "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,vecact_avx2>:${schedule}>")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  vecact_add_cpu_backend(neon HWY_NEON_WITHOUT_AES)
endif()

if(VECACT_HAVE_CUDA)
  # An object library, so that a parent project need not enable CUDA in order to link.
  list(TRANSFORM families REPLACE ".+" "cuda/kernels/\\0.cu" OUTPUT_VARIABLE sources)
  add_library(vecact_cuda OBJECT ${sources} cuda/runtime.cc)
  vecact_library_settings(vecact_cuda)
  target_include_directories(vecact_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_sources(vecact PRIVATE $<TARGET_OBJECTS:vecact_cuda>)
  set_target_properties(vecact PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(vecact PRIVATE CUDA::cudart_static stdc++)  # For C programs' links.
endif()
