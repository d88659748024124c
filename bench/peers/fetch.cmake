# cmake -DPREFIX=<directory> -P fetch.cmake: installs the releases of the peers that the docs cite.
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/conda.cmake")

if(NOT EXISTS "${PREFIX}/include/dnnl.hpp")
  vecact_conda_install("${PREFIX}" eigen=5.0 onednn=3.13 sleef=3.9 xsimd=14)
endif()
if(NOT EXISTS "${PREFIX}/include/dnnl.hpp")
  message(FATAL_ERROR "The peers come from conda-forge, which takes micromamba, mamba or conda. "
                      "Without them, `make build` gives a vecact_bench with the system's peers.")
endif()
