kstage_test(scenarios kstage_test_world)
# The longest starts first.
set_tests_properties(scenarios PROPERTIES COST 1000)
