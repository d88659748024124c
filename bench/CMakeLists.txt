add_executable(vecact_bench channel_workload.cc main.cc map_workload.cc options.cc
               reduction_workload.cc report.cc timing.cc workload.cc)
target_include_directories(vecact_bench PRIVATE .)
target_link_libraries(vecact_bench PRIVATE vecact_test_support benchmark::benchmark
                      OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
vecact_warnings(vecact_bench)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  add_subdirectory(peers)
endif()

if(TARGET vecact_cutlass)
  add_executable(vecact_gemm_bench gemm.cu)
  target_link_libraries(vecact_gemm_bench PRIVATE vecact_test_support vecact_cutlass CUDA::cublas)
  set_target_properties(vecact_gemm_bench PROPERTIES CUDA_ARCHITECTURES 90a-real)
  vecact_warnings(vecact_gemm_bench)
endif()

if(with_tests)
  add_test(NAME Bench COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test.sh" $<TARGET_FILE:vecact_bench>)
  target_sources(vecact_test PRIVATE rounds_test.cc)
endif()
