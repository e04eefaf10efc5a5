# The man page, the bash completion and the tables of docs/commands.md, all from the tables that the program uses.
add_executable(hone-manual main.c reference.c completion.c)
target_link_libraries(hone-manual PRIVATE hone_commands hone_mpi)

configure_file(hone.1.in hone.1.in @ONLY)
add_custom_command(OUTPUT hone.1 COMMAND hone-manual roff hone.1.in hone.1
                   DEPENDS hone-manual "${CMAKE_CURRENT_BINARY_DIR}/hone.1.in" VERBATIM)
add_custom_command(OUTPUT hone.bash COMMAND hone-manual bash "${CMAKE_CURRENT_SOURCE_DIR}/hone.bash.in" hone.bash
                   DEPENDS hone-manual "${CMAKE_CURRENT_SOURCE_DIR}/hone.bash.in" VERBATIM)
add_custom_target(manual ALL DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/hone.1" "${CMAKE_CURRENT_BINARY_DIR}/hone.bash")
# Building only the program leaves a tree that can be installed.
add_dependencies(hone manual)

if(HONE_SELF_CONTAINED)
  target_sources(hone PRIVATE library_defaults.c)
endif()

set(page "${PROJECT_SOURCE_DIR}/docs/commands.md")
add_custom_target(update-docs COMMAND hone-manual markdown "${page}" "${page}" VERBATIM)
