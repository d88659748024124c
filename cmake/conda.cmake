include_guard()

# vecact_conda_install(<prefix> <package or option>...) installs from conda-forge, if micromamba,
# mamba or conda is on the PATH. The caller then looks for what it needs.
function(vecact_conda_install prefix)
  find_program(VECACT_CONDA NAMES micromamba mamba conda)
  mark_as_advanced(VECACT_CONDA)
  if(NOT VECACT_CONDA)
    return()
  endif()
  list(JOIN ARGN " " request)
  message(STATUS "vecact: asking conda-forge for ${request}")
  execute_process(
    COMMAND "${VECACT_CONDA}" create --yes --quiet --prefix "${prefix}"
            --override-channels --channel conda-forge ${ARGN}
    RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(failed)
    message(STATUS "vecact: that failed:\n${log}")
  endif()
endfunction()
