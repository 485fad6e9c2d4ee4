file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kstage ${sources})
kstage_compile_in_batches(kstage)
target_link_libraries(kstage PRIVATE kstage_scenario kstage_pod_probe_marker kstage_remote kstage_local_cluster kstage_snapshot CLI11::CLI11 mimalloc)
set_target_properties(kstage PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# CLI11 is slow to compile, so it stays out of the batches. It must not be built without optimisation:
# the linker could then give the whole program its slow copies of inline functions. GCC warns of
# CLI11's code for no reason.
set_source_files_properties(command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS -Wno-free-nonheap-object)
