kstage_test(gaps kstage_test_world)
