file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kstage ${sources})
kstage_compile_in_batches(kstage)
target_link_libraries(kstage PRIVATE kstage_scenario kstage_pod_probe_marker kstage_remote kstage_local_cluster kstage_snapshot CLI11::CLI11 mimalloc)
set_target_properties(kstage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It runs once, and CLI11 takes three times as long to compile with optimisation.
set_source_files_properties(command_line.cc PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
