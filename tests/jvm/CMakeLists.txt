# It needs a JDK and Maven's downloads, so `make test` only builds it. `make test-jvm` runs it.
add_executable(jvm_test image.cc jvm_test.cc pod_process.cc)
target_link_libraries(jvm_test PRIVATE kstage_test_world GTest::gtest_main)
kstage_use_precompiled_headers(jvm_test)
