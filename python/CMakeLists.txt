# The package, in <build>/python/vecact. pip installs it from there through pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package "${CMAKE_CURRENT_BINARY_DIR}/vecact")

set(sources module arrays/host_copy arrays/host_device arrays/view ops/elementwise ops/fused
    ops/reductions ops/snake ops/snake_backward ops/softmax runtime/define runtime/threads)
list(TRANSFORM sources REPLACE ".+" "src/\\0.cc")
nanobind_add_module(vecact_python NOMINSIZE LTO NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_include_directories(vecact_python PRIVATE src)
find_package(Threads REQUIRED)
target_link_libraries(vecact_python PRIVATE vecact::vecact Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(vecact_python PRIVATE -fno-fast-math
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_compile_options(vecact_python PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-fast-math>")
set_target_properties(vecact_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
                      CXX_STANDARD 17 CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
vecact_warnings(vecact_python)
if(VECACT_HAVE_CUDA)
  target_sources(vecact_python PRIVATE src/arrays/cuda_device.cu)
  target_compile_definitions(vecact_python PRIVATE VECACT_HAVE_CUDA)
endif()

add_custom_command(TARGET vecact_python POST_BUILD WORKING_DIRECTORY "${package}" VERBATIM
  COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py")

# With these links, <build>/python on PYTHONPATH runs the checkout's sources.
foreach(name __init__.py _quantize.py py.typed onnx torch)
  file(MAKE_DIRECTORY "${package}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/vecact/${name}" "${package}/${name}" SYMBOLIC)
endforeach()

# And torch.compile finds the backend there, as pyproject.toml lets it after an install.
set(metadata "${CMAKE_CURRENT_BINARY_DIR}/vecact_checkout.dist-info")
file(WRITE "${metadata}/METADATA" "Name: vecact-checkout\nVersion: ${PROJECT_VERSION}\n")
file(WRITE "${metadata}/entry_points.txt" "[torch_dynamo_backends]\nvecact = vecact.torch:backend\n")

if(TARGET vecact_onnxruntime)
  file(CREATE_LINK "${PROJECT_BINARY_DIR}/libvecact_onnxruntime.so"
       "${package}/libvecact_onnxruntime.so" SYMBOLIC)
  if(SKBUILD)
    install(TARGETS vecact_onnxruntime LIBRARY DESTINATION vecact)
  endif()
endif()

if(SKBUILD)
  install(TARGETS vecact_python LIBRARY DESTINATION vecact)
  install(FILES "${package}/_core.pyi" "${package}/_torch_activations.pyi" DESTINATION vecact)
endif()

if(with_tests)
  add_subdirectory(test)
endif()
