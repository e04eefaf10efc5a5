# CPack runs this to fill in Depends. Its own CPACK_DEBIAN_PACKAGE_SHLIBDEPS would read every module, and so make each
# GPU vendor's libraries a requirement on machines that have no use for them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

file(GLOB binaries "${CPACK_HONE_BUILD_DIR}/bin/hone" "${CPACK_HONE_PRIVATE_DIR}/hone-child"
     "${CPACK_HONE_PRIVATE_DIR}/cc.so" "${CPACK_HONE_PRIVATE_DIR}/host.so")
file(WRITE "${CPACK_HONE_BUILD_DIR}/packaging/debian/control" "")
execute_process(COMMAND dpkg-shlibdeps -O ${binaries} WORKING_DIRECTORY "${CPACK_HONE_BUILD_DIR}/packaging"
                OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "^shlibs:Depends=" "" libraries "${libraries}")
# Any build of OpenBLAS provides that name. The program's RUNPATH leads to the serial one, whichever is the default.
string(REGEX REPLACE "libopenblas0(-[a-z]+)?" "libopenblas0-serial" libraries "${libraries}")

# The launcher must be that of the MPI library.
file(REAL_PATH "${CPACK_HONE_MPIEXEC}" launcher)
execute_process(COMMAND dpkg-query --search "${launcher}" OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[^:]+" owner "${owner}")

set(CPACK_DEBIAN_PACKAGE_DEPENDS "${libraries}, ${owner}")
