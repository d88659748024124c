include(GoogleTest)

add_executable(vecact_test
  api/arguments_test.cc api/backends_test.cc api/cpu_test.cc api/fused_arguments_test.cc
  api/op_info_test.cc api/property_test.cc api/vocoder_arguments_test.cc
  headers/fused_test.cc headers/openmp_test.cc headers/paddle_test.cc headers/testing_test.cc
  headers/vecact_test.cc
  ops/accuracy_test.cc ops/antialias_stream_test.cc ops/antialias_test.cc ops/batch_test.cc
  ops/channel_snake_test.cc
  ops/field_faults_test.cc ops/fused_test.cc ops/huge_signals_test.cc
  ops/neighbours_test.cc ops/norm_test.cc
  ops/prepare_snake_test.cc ops/reduction_test.cc ops/rounding_test.cc ops/shapes_test.cc
  ops/snake_backward_test.cc ops/snake_test.cc
  support/backend_fixture.cc support/harness_test.cc support/main.cc
  sweep/error_report.cc sweep/host_judge.cc sweep/sweep_test.cc)
target_link_libraries(vecact_test PRIVATE vecact_test_support GTest::gmock OpenMP::OpenMP_CXX)
vecact_warnings(vecact_test)
if(VECACT_HAVE_CUDA)
  target_sources(vecact_test PRIVATE api/cuda_test.cc headers/custom_map_test.cu
                 headers/functor_kernels.cu headers/functor_test.cu headers/testing_device_test.cu
                 sweep/device_judge.cu)
  set_property(SOURCE headers/custom_map_test.cu
               PROPERTY COMPILE_OPTIONS --default-stream=per-thread)
  add_library(vecact_fast_math_kernels OBJECT headers/functor_kernels.cu)
  # In place of the project's options, which would turn most of it off.
  set_property(TARGET vecact_fast_math_kernels
               PROPERTY COMPILE_OPTIONS --use_fast_math -DVECACT_UNDER_FAST_MATH)
  target_link_libraries(vecact_fast_math_kernels PRIVATE vecact_test_support)
  target_link_libraries(vecact_test PRIVATE vecact_fast_math_kernels)
endif()
add_subdirectory(docs)
if(TARGET vecact_cutlass)
  add_subdirectory(headers/cutlass)
endif()

# With contraction allowed, as it is by default in a program that g++ builds.
function(vecact_add_batch_loops name arch)
  add_library(vecact_${name}_loops OBJECT headers/batch_loops.cc)
  target_compile_options(vecact_${name}_loops PRIVATE -O2 -ffp-contract=fast ${ARGN})
  target_compile_definitions(vecact_${name}_loops PRIVATE
                             "VECACT_ARCH=${arch}" VECACT_FUNCTION=run_on_${name})
  target_link_libraries(vecact_${name}_loops PRIVATE vecact::vecact vecact_xsimd)
  vecact_warnings(vecact_${name}_loops)
  target_link_libraries(vecact_test PRIVATE vecact_${name}_loops)
endfunction()

if(TARGET vecact_xsimd AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(vecact_test PRIVATE headers/xsimd_test.cc)
  vecact_add_batch_loops(sse4_2 xsimd::sse4_2 -msse4.2)
  vecact_add_batch_loops(avx2 xsimd::avx2 -mavx2)
  vecact_add_batch_loops(fma3_avx2 "xsimd::fma3<xsimd::avx2>" -mavx2 -mfma)
  vecact_add_batch_loops(avx512f xsimd::avx512f -mavx512f -mfma)
endif()

gtest_discover_tests(vecact_test NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 900)

if(NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_test(NAME ARequiredBackendDoesNotSkip COMMAND vecact_test --gtest_filter=*.SpecialValues/neon)
  set_tests_properties(ARequiredBackendDoesNotSkip PROPERTIES ENVIRONMENT VECACT_REQUIRE=scalar,neon
                       PASS_REGULAR_EXPRESSION "FAILED.*/neon")
endif()

add_test(NAME GeneratedFilesAreCurrent
         COMMAND "${VECACT_PYTHON3}" "${PROJECT_SOURCE_DIR}/tools/write_ops.py" --check)

# A CPU without AVX, or with no more than that, shows any instruction that leaked out of its backend.
find_program(VECACT_QEMU qemu-x86_64)
if(VECACT_QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT is_sanitized)
  set(quick_tests "Backends.*:CppApi*:PrepareSnake*:*SpecialValues*:*Snake.AnAlpha*:Paddle.*:*Antialias.AStride*:*ChannelSnake.Keeps*:*ShortLength*:*FieldFaults*")
  add_test(NAME WithoutAvx
           COMMAND "${VECACT_QEMU}" -cpu Nehalem $<TARGET_FILE:vecact_test> "--gtest_filter=${quick_tests}")
  add_test(NAME WithoutAvx2
           COMMAND "${VECACT_QEMU}" -cpu SandyBridge $<TARGET_FILE:vecact_test> "--gtest_filter=${quick_tests}")
  set_tests_properties(WithoutAvx WithoutAvx2 PROPERTIES ENVIRONMENT VECACT_REQUIRE=)
endif()

if(VECACT_INSTALL AND NOT CMAKE_CROSSCOMPILING AND NOT is_sanitized)
  set(package "${CMAKE_CURRENT_SOURCE_DIR}/package")
  add_test(NAME Package.Installed COMMAND "${package}/installed.sh" "${PROJECT_BINARY_DIR}")
  add_test(NAME Package.Subproject
           COMMAND "${package}/subproject.sh" "${VECACT_HIGHWAY_INCLUDE_DIR}" ${VECACT_HAVE_CUDA})
  set_tests_properties(Package.Subproject PROPERTIES COST 1000)  # The longest starts first.
endif()
