# References, bounds and buffers, which the benchmark shares with the tests.
add_library(vecact_test_support STATIC antialias.cc buffer.cc elements.cc expectations.cc ops.cc
            processor.cc reductions.cc)
target_include_directories(vecact_test_support PUBLIC ..)
target_link_libraries(vecact_test_support PUBLIC vecact::vecact glog::glog gflags PkgConfig::MPFR
                      Threads::Threads)
vecact_warnings(vecact_test_support)
if(VECACT_HAVE_CUDA)
  target_compile_definitions(vecact_test_support PUBLIC VECACT_HAVE_CUDA)
  target_link_libraries(vecact_test_support PUBLIC CUDA::cudart_static)
endif()
