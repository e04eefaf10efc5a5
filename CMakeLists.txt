cmake_minimum_required(VERSION 3.25)
project(hone VERSION 0.1.0 DESCRIPTION "MPI-distributed GPU kernel auto-tuner" LANGUAGES C)

option(HONE_WERROR "Treat compiler warnings as errors" OFF)
option(HONE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HONE_FUZZ "Build the libFuzzer programs in tests/fuzz, with Clang" OFF)
option(HONE_SELF_CONTAINED "Build for packaging/build-wheel, which takes MPI and NVRTC from wheels" OFF)
set(HONE_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH
    "Folder with t1/ and recorded/; the tests that need them are skipped without it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(CTest)
include(HoneTargets)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(MPI_C_COMPILER MATCHES "^(.*/)?mpicc([^/]*)$")
  # FindMPI would take the first mpiexec on the PATH, which may be another MPI's.
  find_program(MPIEXEC_EXECUTABLE "mpiexec${CMAKE_MATCH_2}" HINTS "${CMAKE_MATCH_1}" NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
endif()
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
# Before glibc 2.34 these are not part of the C library.
link_libraries(Threads::Threads rt ${CMAKE_DL_LIBS})

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(strategies)
add_subdirectory(io)
add_subdirectory(engine)
add_subdirectory(packaging)
include(HoneInstall)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
