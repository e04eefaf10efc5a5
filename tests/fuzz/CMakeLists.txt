# Each fuzz_NAME.c is a libFuzzer program, and the test fuzz.NAME runs it for a few seconds from a fixed seed. NAME.dict,
# if there is one, lists words for it to try. To search for longer:
#   CC=clang cmake -B build-fuzz -DHONE_FUZZ=ON -DHONE_SANITIZE=ON && cmake --build build-fuzz --target fuzzers
#   build-fuzz/bin/fuzz_expr -dict=tests/fuzz/expr.dict -max_total_time=600
if(HONE_FUZZ)
  add_custom_target(fuzzers)
  file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
  foreach(source ${sources})
    get_filename_component(program "${source}" NAME_WE)
    add_executable(${program} "${source}")
    target_link_libraries(${program} PRIVATE hone_io hone_core)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    add_dependencies(fuzzers ${program})

    string(REGEX REPLACE "^fuzz_" "" name "${program}")
    file(GLOB dictionary "${name}.dict")
    list(TRANSFORM dictionary PREPEND "-dict=")
    hone_add_test(fuzz.${name} fuzz ${program} -seed=1 -max_total_time=5 ${dictionary})
  endforeach()
endif()
