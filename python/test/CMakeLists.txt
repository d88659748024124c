add_test(NAME Python.Suite WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
         COMMAND "${Python_EXECUTABLE}" -m pytest -q --numprocesses=2)
add_test(NAME Python.Wheel COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh" "${Python_EXECUTABLE}"
                                   "${VECACT_HIGHWAY_INCLUDE_DIR}" "${VECACT_ONNXRUNTIME_INCLUDE_DIR}")
set_tests_properties(Python.Suite PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VECACT_BUILD=${PROJECT_BINARY_DIR}")
# Several tests start Python anew, and without bytecode each would compile PyTorch's sources again.
set_property(TEST Python.Suite APPEND PROPERTY ENVIRONMENT
             PYTHONDONTWRITEBYTECODE= "PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode")
set_tests_properties(Python.Suite Python.Wheel PROPERTIES LABELS python COST 900)  # The longest start first.

if(VECACT_HAVE_CUDA)
  add_library(vecact_on_mock_gpus MODULE mock_gpus.cc $<TARGET_OBJECTS:vecact_python>)
  target_include_directories(vecact_on_mock_gpus SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(vecact_on_mock_gpus PRIVATE ../src)
  target_link_libraries(vecact_on_mock_gpus PRIVATE nanobind-static vecact::vecact Threads::Threads)
  target_link_options(vecact_on_mock_gpus PRIVATE -O0 "LINKER:-Bsymbolic,--wrap=vecact_gelu_rows"
                      "LINKER:--wrap=vecact_snake_channels,--wrap=vecact_resolve_backend")
  set_target_properties(vecact_on_mock_gpus PROPERTIES CUDA_RUNTIME_LIBRARY None
                        CXX_VISIBILITY_PRESET hidden)
  vecact_warnings(vecact_on_mock_gpus)
  set_property(TEST Python.Suite APPEND PROPERTY ENVIRONMENT
               "VECACT_ON_MOCK_GPUS=$<TARGET_FILE:vecact_on_mock_gpus>")
endif()
