kstage_test(engine kstage_test_world)
