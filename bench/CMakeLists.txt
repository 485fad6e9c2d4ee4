file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(kstage_bench ${sources})
target_link_libraries(kstage_bench PRIVATE kstage_test_world mimalloc)
