add_library(hone_test_bench STATIC bench.c)
target_link_libraries(hone_test_bench PUBLIC hone_backends PkgConfig::CMOCKA)

# These programs need only the backends, so they are small enough to carry to a machine with a GPU.
function(hone_backend_test_program name)
  add_executable(${name} ${name}.c ../support/unit.c)
  target_link_libraries(${name} PRIVATE hone_test_bench)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

hone_backend_test_program(test_conformance)
hone_embed(test_conformance conformance_kernels kernels.h)
hone_embed(test_conformance conformance_types types.h)
hone_add_test(conformance.host conformance test_conformance host)
hone_add_test(conformance.opencl conformance test_conformance opencl)
hone_add_test(gpu.conformance_cuda gpu test_conformance cuda gpu)
hone_add_test(gpu.conformance_hip gpu test_conformance hip gpu)
hone_add_test(gpu.conformance_opencl gpu test_conformance opencl gpu)

hone_backend_test_program(test_margins)
hone_add_test(conformance.margins_host conformance test_margins host)
hone_add_test(conformance.margins_opencl conformance test_margins opencl)
hone_add_test(gpu.margins_cuda gpu test_margins cuda)
hone_add_test(gpu.margins_hip gpu test_margins hip)

hone_backend_test_program(test_launchers)
hone_embed(test_launchers launchers_program launchers.h)
hone_add_test(gpu.launchers_hip gpu test_launchers)

if(TARGET hone_module_hip)
  add_subdirectory(hip_fake)
endif()

if(TARGET hone_module_opencl)
  hone_backend_test_program(test_opencl_on_amd)
  target_sources(test_opencl_on_amd PRIVATE "${PROJECT_SOURCE_DIR}/backends/opencl/platform.c")
  target_compile_definitions(test_opencl_on_amd PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_include_directories(test_opencl_on_amd SYSTEM PRIVATE "${OpenCL_INCLUDE_DIR}")
  target_link_libraries(test_opencl_on_amd PRIVATE hone_module_common "${OpenCL_LIBRARY}")
  hone_add_test(backend.opencl_on_amd conformance test_opencl_on_amd)
endif()

hone_backend_test_program(test_host)
target_link_libraries(test_host PRIVATE hone_module_common)
hone_add_test(backend.host conformance test_host)

hone_backend_test_program(test_rtc)
hone_embed(test_rtc portable_case ../cases/hip/portable.hip)
hone_embed(test_rtc portable_user portable_user.h)
hone_add_test(backend.nvrtc conformance test_rtc cuda sm_90)
hone_add_test(backend.hiprtc conformance test_rtc hip gfx90a:sramecc+:xnack-)

hone_backend_test_program(test_digests)
foreach(arch sm_80 sm_90 sm_120)
  hone_add_test(backend.digests_${arch} conformance test_digests cuda ${arch})
endforeach()
hone_add_test(backend.digests_gfx90a conformance test_digests hip gfx90a)

# These need nothing but their module, so one that was built and does not load is a failure, not a skip.
foreach(module host nvrtc hiprtc)
  if(TARGET hone_module_${module})
    set_property(TEST backend.${module} PROPERTY SKIP_RETURN_CODE)
  endif()
endforeach()

file(CREATE_LINK "${PROJECT_SOURCE_DIR}/backends/hip/headers" "${CMAKE_CURRENT_BINARY_DIR}/hone" SYMBOLIC)
add_test(NAME backend.cuda_warp COMMAND sh -c [[command -v g++ >/dev/null || exit 77 && g++ "$@" && ./cuda_warp]] sh
         -std=c++20 -pthread -I . "${CMAKE_CURRENT_SOURCE_DIR}/cuda_warp.cpp" -o cuda_warp)
set_tests_properties(backend.cuda_warp PROPERTIES LABELS conformance SKIP_RETURN_CODE 77)

# The same source under the compilers that build applications. One that is not installed is a skip.
function(hone_portable_test name)
  add_test(NAME portable.${name} COMMAND sh -c [[command -v "$0" >/dev/null || exit 77 && exec "$0" "$@"]] ${ARGN}
           -I "${PROJECT_SOURCE_DIR}/backends/include" -c "${CMAKE_CURRENT_SOURCE_DIR}/portable_user.h" -o ${name}.o)
  set_tests_properties(portable.${name} PROPERTIES LABELS conformance SKIP_RETURN_CODE 77 ENVIRONMENT HIP_PLATFORM=amd)
endfunction()
hone_portable_test(gcc gcc -x c -std=c99 -O2 -Wall -Wextra -pedantic -Werror)
hone_portable_test(gxx g++ -x c++ -std=c++17 -O2 -Wall -Wextra -pedantic -Werror)
hone_portable_test(clang clang++ -x c++ -std=c++17 -O2 -Wall -Wextra -pedantic -Werror)
hone_portable_test(nvcc nvcc -x cu -Werror all-warnings -Xcompiler -Wall,-Werror)
hone_portable_test(hipcc hipcc -x hip --offload-arch=gfx90a -Wall -Werror -Wno-unused-command-line-argument)
