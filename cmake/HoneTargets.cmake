# What all of hone's targets have in common.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out like an installed one, so one relative path leads from the program to its modules.
set(HONE_PRIVATE_DIR "lib/hone")
if(SKBUILD)
  # `pip install --target` drops what a wheel has in lib/.
  set(HONE_PRIVATE_DIR "libexec/hone")
endif()
set(HONE_PRIVATE_BUILD_DIR "${PROJECT_BINARY_DIR}/${HONE_PRIVATE_DIR}")

include_directories("${PROJECT_SOURCE_DIR}")
add_compile_definitions(_GNU_SOURCE HONE_SELF_CONTAINED=$<BOOL:${HONE_SELF_CONTAINED}>)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wwrite-strings)
add_link_options(LINKER:--as-needed)
if(HONE_WERROR)
  add_compile_options(-Werror)
endif()
if(HONE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(HONE_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "HONE_FUZZ needs Clang: configure a new build folder with CC=clang")
  endif()
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# hone_library(NAME FOLDER...): a static library of every C file in and below the folders.
function(hone_library name)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
endfunction()

# hone_embed(TARGET SYMBOL FILE...): gives TARGET the joined FILEs as `extern const char SYMBOL[]`, ending in NUL.
function(hone_embed target symbol)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]" OUTPUT_VARIABLE inputs)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${inputs}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}"
            -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${inputs} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
