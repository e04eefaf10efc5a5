pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)

function(hone_python_has_test_modules result candidate)
  execute_process(COMMAND "${candidate}" -c "import pytest, h5py, pandas" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HONE_PYTHON python3 VALIDATOR hone_python_has_test_modules)

if(NOT CMOCKA_FOUND OR NOT HONE_PYTHON)
  message(STATUS "hone: no tests, as they need cmocka and a Python with pytest, h5py and pandas")
  return()
endif()

# ASan's guess at the thread-local blocks of PoCL's libraries crashes the leak check. With its usual quarantine of 256 MB,
# a process that loads a vendor's compiler spends much of its time on page faults.
set(HONE_TEST_ENVIRONMENT
    "HONE_BUILD_DIR=${PROJECT_BINARY_DIR}"
    "HONE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache"
    "HONE_SHARED_DIR=${HONE_SHARED_DIR}"
    "HONE_MPIEXEC=${MPIEXEC_EXECUTABLE}"
    "HONE_SANITIZED=$<BOOL:${HONE_SANITIZE}>"
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0"
    # Every module exports `hone_plugin`, and the fake HIP runtime makes its module global.
    "ASAN_OPTIONS=intercept_tls_get_addr=0:quarantine_size_mb=16:detect_odr_violation=0"
    "PYTHONDONTWRITEBYTECODE=1")

# Exit code 77 is a skip: what the test needs is not on this machine.
function(hone_add_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600 SKIP_RETURN_CODE 77
                                          ENVIRONMENT "${HONE_TEST_ENVIRONMENT}")
endfunction()

# A C program under tests/. It stands beside hone, so it finds the same modules.
function(hone_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE hone_test_support PkgConfig::CMOCKA)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

hone_library(hone_test_support support)
target_compile_definitions(hone_test_support PUBLIC HONE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(hone_test_support PUBLIC hone_commands hone_mpi PkgConfig::CMOCKA)

# Each unit/test_NAME.c is the test unit.NAME; each cli/test_NAME.py is cli.NAME, and likewise in gpu/ and python/.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(program "${source}" NAME_WE)
  string(REGEX REPLACE "^test_" "unit." name "${program}")
  hone_test_program(${program} "${source}")
  hone_add_test(${name} unit ${program})
endforeach()

foreach(label cli gpu python)
  file(GLOB scripts CONFIGURE_DEPENDS ${label}/test_*.py)
  foreach(script ${scripts})
    get_filename_component(stem "${script}" NAME_WE)
    string(REGEX REPLACE "^test_" "${label}." name "${stem}")
    hone_add_test(${name} ${label} "${HONE_PYTHON}" -m pytest -q "${script}")
  endforeach()
endforeach()

# It mostly waits for Slurm's clock, so it starts first.
set_tests_properties(cli.slurm PROPERTIES COST 1000)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
  get_filename_component(folder "${list_file}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
