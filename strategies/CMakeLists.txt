# hone's model runs on one thread. Debian's other builds of OpenBLAS start one for each core in every rank.
if(NOT HONE_SELF_CONTAINED)
  set(ENV{PKG_CONFIG_PATH} "$ENV{PKG_CONFIG_PATH}:/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial/pkgconfig")
endif()
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
# OpenBLAS has LAPACKE inside, unless a distribution has taken it out. The shared one would load a second BLAS.
find_library(HONE_LAPACKE_LIBRARY NAMES liblapacke.a lapacke)

hone_library(hone_strategies .)
target_link_libraries(hone_strategies PUBLIC hone_core PRIVATE $<$<BOOL:${HONE_LAPACKE_LIBRARY}>:${HONE_LAPACKE_LIBRARY}>
                                                               PkgConfig::OPENBLAS)
# The model spends its time in loops of unknown length, which GCC leaves scalar at -O2.
target_compile_options(hone_strategies PRIVATE -ftree-vectorize)
