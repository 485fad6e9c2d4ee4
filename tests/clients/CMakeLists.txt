# It needs Go, so `make test` only builds it. `make test-clients` runs it.
add_executable(clients_test operator_test.cc)
target_link_libraries(clients_test PRIVATE kstage_test_real GTest::gtest_main)
kstage_use_precompiled_headers(clients_test)
add_dependencies(clients_test kstage)
