add_executable(vecact_cutlass_test functors_test.cu odd_sizes_test.cu snake_gemm_test.cu
               trees_test.cu ../backend_fixture.cc ../main.cc)
target_link_libraries(vecact_cutlass_test PRIVATE vecact_test_support vecact_cutlass GTest::gmock)
set_target_properties(vecact_cutlass_test PROPERTIES CUDA_ARCHITECTURES 90a-real)
vecact_warnings(vecact_cutlass_test)
gtest_discover_tests(vecact_cutlass_test TEST_PREFIX Cutlass. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
