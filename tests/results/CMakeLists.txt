kstage_test(results kstage_test_world)
add_dependencies(results_test kstage)
