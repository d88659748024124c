# The packages that the tests of <vecact/xsimd.h> and <vecact/cutlass.h> need, as targets.
find_path(VECACT_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp DOC "The directory that holds xsimd/xsimd.hpp")
if(VECACT_XSIMD_INCLUDE_DIR)
  add_library(vecact_xsimd INTERFACE)
  target_include_directories(vecact_xsimd SYSTEM INTERFACE "${VECACT_XSIMD_INCLUDE_DIR}")
else()
  message(STATUS "vecact: without xsimd, its tests are left out")
endif()

# Never searched for, since each of its GEMMs takes half a minute to compile.
set(VECACT_CUTLASS_INCLUDE_DIR "" CACHE PATH "The directory that holds cutlass/cutlass.h")
if(VECACT_CUTLASS_INCLUDE_DIR)
  if(NOT VECACT_HAVE_CUDA OR NOT EXISTS "${VECACT_CUTLASS_INCLUDE_DIR}/cutlass/cutlass.h")
    message(FATAL_ERROR "vecact: VECACT_CUTLASS_INCLUDE_DIR needs nvcc, and cutlass/cutlass.h in it")
  endif()
  add_library(vecact_cutlass INTERFACE)
  target_include_directories(vecact_cutlass SYSTEM INTERFACE "${VECACT_CUTLASS_INCLUDE_DIR}")
  target_compile_options(vecact_cutlass INTERFACE
                         "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
  target_link_libraries(vecact_cutlass INTERFACE CUDA::cuda_driver)  # From CUTLASS 4.3 on.
endif()
