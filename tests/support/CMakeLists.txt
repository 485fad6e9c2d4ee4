kstage_library(test_support PUBLIC kstage_kube GTest::gtest)
target_include_directories(kstage_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
