add_test(NAME Python.Suite WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
         COMMAND "${Python_EXECUTABLE}" -m pytest -q)
add_test(NAME Python.Wheel COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh" "${Python_EXECUTABLE}"
                                   "${VECACT_HIGHWAY_INCLUDE_DIR}")
set_tests_properties(Python.Suite PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;VECACT_TEST=$<TARGET_FILE:vecact_test>")
set_tests_properties(Python.Suite Python.Wheel PROPERTIES COST 900)  # The longest start first.
