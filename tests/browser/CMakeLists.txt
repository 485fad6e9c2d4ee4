# It needs a browser, so only `make test-browser` builds and runs it.
add_executable(browser_test EXCLUDE_FROM_ALL browser.cc page_test.cc)
target_link_libraries(browser_test PRIVATE kstage_test_real GTest::gtest_main)
kstage_use_precompiled_headers(browser_test)
add_dependencies(browser_test kstage)
