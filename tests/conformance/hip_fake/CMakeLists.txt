# hone_hip_fake(NAME OPTION...): the HIP device module with the fake in place of the runtime, and the suite on it.
function(hone_hip_fake name)
  get_target_property(sources hone_module_hip SOURCES)
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/backends/")
  add_library(${name} MODULE ${sources} devices.c launches.c runtime.c twins.c)
  target_link_libraries(${name} PRIVATE hone_module_common hone_rocm)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:hone_module_hip,COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set_target_properties(${name} PROPERTIES OUTPUT_NAME hip PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(test_conformance ${name})
  hone_add_test(conformance.${name} conformance
                "${CMAKE_COMMAND}" -E env "HONE_MODULE_PATH=${folder}" HIP_LAUNCH_BLOCKING=1 AMD_SERIALIZE_KERNEL=3
                $<TARGET_FILE:test_conformance> hip)
  set_property(TEST conformance.${name} PROPERTY SKIP_RETURN_CODE) # the fake is always there
endfunction()

hone_hip_fake(hip_fake)
hone_hip_fake(hip_fake_cooperative -include "${CMAKE_CURRENT_SOURCE_DIR}/later_rocm.h")
add_dependencies(test_margins hip_fake_cooperative)
hone_add_test(conformance.margins_hip_fake conformance "${CMAKE_COMMAND}" -E env
              "HONE_MODULE_PATH=${CMAKE_CURRENT_BINARY_DIR}/hip_fake_cooperative" $<TARGET_FILE:test_margins> hip)
add_dependencies(test_launchers hip_fake)
hone_add_test(conformance.launchers_hip_fake conformance "${CMAKE_COMMAND}" -E env
              "HONE_MODULE_PATH=${CMAKE_CURRENT_BINARY_DIR}/hip_fake" $<TARGET_FILE:test_launchers>)
