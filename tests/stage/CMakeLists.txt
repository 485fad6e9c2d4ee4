kstage_test(stage kstage_test_world rapidcheck)
