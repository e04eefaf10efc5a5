add_library(hone_backends STATIC backend.c choice.c)
target_link_libraries(hone_backends PUBLIC hone_core ${CMAKE_DL_LIBS})
target_compile_definitions(hone_backends PRIVATE HONE_PRIVATE_DIR="${HONE_PRIVATE_DIR}")

hone_library(hone_module_common common)
target_link_libraries(hone_module_common PUBLIC hone_core ${CMAKE_DL_LIBS} PRIVATE PkgConfig::HWLOC)
hone_embed(hone_module_common hone_portable_text include/hone/portable.h)

# hone_module(NAME SOURCE...): the target hone_module_NAME, which makes NAME.so. Whatever loads modules builds them.
function(hone_module name)
  add_library(hone_module_${name} MODULE ${ARGN})
  target_link_libraries(hone_module_${name} PRIVATE hone_module_common)
  set_target_properties(hone_module_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                                                       LIBRARY_OUTPUT_DIRECTORY "${HONE_PRIVATE_BUILD_DIR}")
  # A toolkit outside the loader's folders is found where it was at build time, unless LD_LIBRARY_PATH has another.
  set_target_properties(hone_module_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(hone_backends hone_module_${name})
  install(TARGETS hone_module_${name} LIBRARY DESTINATION "${HONE_PRIVATE_DIR}")
endfunction()

install(FILES include/hone/portable.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/hone")

pkg_check_modules(FFI QUIET IMPORTED_TARGET libffi)
if(FFI_FOUND)
  hone_module(cc host/cc.c host/probe.c)
  hone_embed(hone_module_cc hone_probe_templates host/probe.hpp)
  hone_embed(hone_module_cc hone_exports_map host/exports.map)
  hone_module(host host/device.c)
  target_link_libraries(hone_module_host PRIVATE PkgConfig::FFI)
  message(STATUS "hone: backend host is in")
else()
  message(STATUS "hone: backend host is out, as libffi was not found")
endif()

# hone_embed_stand_ins(TARGET FOLDER): embeds each FOLDER/NAME.h as hone_stand_in_NAME.
function(hone_embed_stand_ins target folder)
  file(GLOB headers CONFIGURE_DEPENDS "${folder}/*.h")
  foreach(header ${headers})
    get_filename_component(name "${header}" NAME_WE)
    hone_embed(${target} hone_stand_in_${name} "${header}")
  endforeach()
endfunction()

# hone_gpu_modules(VENDOR COMPILER SOURCE...): the compiler and the device of the folder VENDOR, from the code in gpu/.
function(hone_gpu_modules vendor compiler)
  hone_module(${compiler} gpu/rtc.c gpu/names.c gpu/options.c ${vendor}/${compiler}.c ${vendor}/digest.c
              ${vendor}/signatures.c)
  hone_embed_stand_ins(hone_module_${compiler} gpu/headers)
  hone_embed_stand_ins(hone_module_${compiler} ${vendor}/headers)
  target_compile_definitions(hone_module_${compiler} PRIVATE HONE_VENDOR_HEADER="backends/${vendor}/rtc_names.h")
  hone_module(${vendor} gpu/driver.c gpu/launcher.c ${vendor}/device.c ${ARGN})
  target_compile_definitions(hone_module_${vendor} PRIVATE HONE_VENDOR_HEADER="backends/${vendor}/driver_names.h")
endfunction()

# hone_offline_module(VENDOR COMPILER SOURCE...): likewise its offline compiler.
function(hone_offline_module vendor compiler)
  hone_module(${compiler} gpu/offline.c gpu/names.c gpu/options.c ${vendor}/${compiler}.c ${vendor}/digest.c
              ${vendor}/signatures.c ${ARGN})
  hone_embed_stand_ins(hone_module_${compiler} gpu/headers)
  hone_embed_stand_ins(hone_module_${compiler} ${vendor}/headers)
  hone_embed(hone_module_${compiler} hone_launcher_templates host/probe.hpp gpu/launcher_call.h gpu/launcher.hpp)
endfunction()

option(HONE_CUDA "Build the CUDA backend if its toolkit is found" ON)
option(HONE_HIP "Build the HIP backend if ROCm is found" ON)
option(HONE_OPENCL "Build the OpenCL backend if its loader is found" ON)

if(HONE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT HONE_CUDA)
  message(STATUS "hone: backend cuda is out, as HONE_CUDA is off")
elseif(CUDAToolkit_FOUND AND TARGET CUDA::nvrtc AND TARGET CUDA::cuda_driver)
  hone_gpu_modules(cuda nvrtc cuda/sensors.c)
  hone_offline_module(cuda nvcc cuda/architecture.c)
  target_sources(hone_module_nvrtc PRIVATE cuda/architecture.c)
  hone_embed(hone_module_cuda hone_empty_ptx cuda/empty.ptx)
  get_filename_component(cuda_root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
  target_compile_definitions(hone_module_nvrtc PRIVATE HONE_CUDA_ROOT="${cuda_root}")
  target_compile_definitions(hone_module_nvcc PRIVATE HONE_CUDA_ROOT="${cuda_root}")
  # CUDA::nvrtc would bring the driver with it, which a login node lacks.
  target_include_directories(hone_module_nvrtc SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(hone_module_nvrtc PRIVATE "${CUDA_nvrtc_LIBRARY}")
  target_link_libraries(hone_module_cuda PRIVATE CUDA::cuda_driver)
  # The toolkit's stub of the driver must never be found at run time.
  set_target_properties(hone_module_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  message(STATUS "hone: backend cuda is in (CUDA ${CUDAToolkit_VERSION})")
else()
  message(STATUS "hone: backend cuda is out, as no CUDA toolkit of version 12 or later was found; set CUDAToolkit_ROOT")
endif()

# ROCm's own CMake package needs C++. Early ROCm 5 keeps hiprtc inside the runtime's library.
set(rocm_hints HINTS ENV ROCM_PATH ENV HIP_PATH PATHS /opt/rocm)
find_path(HONE_HIP_INCLUDE_DIR hip/hiprtc.h ${rocm_hints} PATH_SUFFIXES include)
find_path(HONE_COMGR_INCLUDE_DIR amd_comgr.h ${rocm_hints} PATH_SUFFIXES include/amd_comgr amd_comgr include)
find_library(HONE_HIP_LIBRARY amdhip64 ${rocm_hints} PATH_SUFFIXES lib)
find_library(HONE_HIPRTC_LIBRARY NAMES hiprtc amdhip64 ${rocm_hints} PATH_SUFFIXES lib)
find_library(HONE_COMGR_LIBRARY amd_comgr ${rocm_hints} PATH_SUFFIXES lib)
if(NOT HONE_HIP)
  message(STATUS "hone: backend hip is out, as HONE_HIP is off")
elseif(HONE_HIP_INCLUDE_DIR AND HONE_COMGR_INCLUDE_DIR AND HONE_HIP_LIBRARY AND HONE_COMGR_LIBRARY)
  add_library(hone_rocm INTERFACE)
  target_include_directories(hone_rocm SYSTEM INTERFACE "${HONE_HIP_INCLUDE_DIR}" "${HONE_COMGR_INCLUDE_DIR}")
  target_compile_definitions(hone_rocm INTERFACE __HIP_PLATFORM_AMD__ HONE_ROCM_INCLUDE="${HONE_HIP_INCLUDE_DIR}")
  hone_gpu_modules(hip hiprtc)
  target_sources(hone_module_hiprtc PRIVATE hip/metadata.c)
  # hiprtc does not always find the headers that come with its clang, but the hipcc beside it does.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${HONE_HIP_INCLUDE_DIR}/../bin/hipcc"
                          --offload-arch=gfx90a -print-resource-dir
                  OUTPUT_VARIABLE clang_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_path(HONE_CLANG_INCLUDE_DIR __clang_hip_runtime_wrapper.h PATHS "${clang_folder}/include" NO_DEFAULT_PATH)
  target_compile_definitions(hone_module_hiprtc PRIVATE
                             HONE_CLANG_INCLUDE="$<$<BOOL:${HONE_CLANG_INCLUDE_DIR}>:${HONE_CLANG_INCLUDE_DIR}>")
  target_link_libraries(hone_module_hiprtc PRIVATE hone_rocm "${HONE_COMGR_LIBRARY}" "${HONE_HIPRTC_LIBRARY}")
  target_link_libraries(hone_module_hip PRIVATE hone_rocm "${HONE_HIP_LIBRARY}")
  message(STATUS "hone: backend hip is in (${HONE_HIP_LIBRARY})")
else()
  message(STATUS "hone: backend hip is out, as the headers and libraries of HIP and comgr were not found; set ROCM_PATH")
endif()

if(HONE_OPENCL)
  find_package(OpenCL 1.2 QUIET)
endif()
if(NOT HONE_OPENCL)
  message(STATUS "hone: backend opencl is out, as HONE_OPENCL is off")
elseif(OpenCL_FOUND)
  hone_module(opencl opencl/platform.c opencl/compiler.c opencl/device.c)
  target_compile_definitions(hone_module_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(hone_module_opencl PRIVATE OpenCL::OpenCL)
  message(STATUS "hone: backend opencl is in (${OpenCL_LIBRARY})")
else()
  message(STATUS "hone: backend opencl is out, as OpenCL's headers and loader were not found")
endif()
