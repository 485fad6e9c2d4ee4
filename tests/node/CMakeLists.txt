# It needs root, so `make test` only builds it. `make test-node` runs it.
add_executable(node_test node_test.cc)
target_link_libraries(node_test PRIVATE kstage_test_world GTest::gtest_main)
add_dependencies(node_test kstage)
