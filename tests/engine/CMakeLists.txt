kstage_test(engine kstage_test_world)
add_dependencies(engine_test kstage)
