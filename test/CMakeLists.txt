include(GoogleTest)

add_executable(vecact_test
  accuracy_test.cc antialias_stream_test.cc antialias_test.cc arguments_test.cc backend_fixture.cc
  backends_test.cc channel_snake_test.cc cpp_api_test.cc cpu_test.cc harness_test.cc main.cc
  openmp_test.cc paddle_test.cc prepare_snake_test.cc reduction_test.cc shapes_test.cc snake_test.cc
  sweep_test.cc testing_test.cc vocoder_arguments_test.cc)
target_link_libraries(vecact_test PRIVATE vecact_test_support GTest::gmock OpenMP::OpenMP_CXX)
vecact_warnings(vecact_test)
if(VECACT_HAVE_CUDA)
  target_sources(vecact_test PRIVATE cuda_test.cc sweep_judge.cu testing_device_test.cu)
endif()
gtest_discover_tests(vecact_test NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES TIMEOUT 600)

add_executable(vecact_streaming ../examples/streaming.cc)
target_link_libraries(vecact_streaming PRIVATE vecact::vecact)
vecact_warnings(vecact_streaming)
add_test(NAME Example.Streaming COMMAND vecact_streaming)

# A CPU without AVX shows any instruction that leaked out of its backend.
find_program(VECACT_QEMU qemu-x86_64)
if(VECACT_QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_test(NAME WithoutAvx COMMAND "${VECACT_QEMU}" -cpu Nehalem $<TARGET_FILE:vecact_test>
           "--gtest_filter=Backends.*:CppApi*:PrepareSnake*:*SpecialValues*:*Snake.AnAlpha*:Paddle*:*Antialias.AStride*:*ChannelSnake.Keeps*:*ShortLength*")
endif()

if(VECACT_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  set(package "${CMAKE_CURRENT_SOURCE_DIR}/package")
  add_test(NAME Package.Installed COMMAND "${package}/installed.sh" "${PROJECT_BINARY_DIR}")
  add_test(NAME Package.Subproject
           COMMAND "${package}/subproject.sh" "${VECACT_HIGHWAY_INCLUDE_DIR}" ${VECACT_HAVE_CUDA})
  set_tests_properties(Package.Subproject PROPERTIES COST 1000)  # The longest starts first.
endif()
