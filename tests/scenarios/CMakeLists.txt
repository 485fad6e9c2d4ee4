kstage_test(scenarios kstage_test_world)
add_dependencies(scenarios_test kstage)
# Both clusters mostly wait for the real clock, so they run side by side.
add_test(NAME scenarios_served COMMAND scenarios_test --gtest_filter=served*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(scenarios PROPERTIES ENVIRONMENT GTEST_FILTER=-served*)
# The longest start first.
set_tests_properties(scenarios scenarios_served PROPERTIES COST 1000)
