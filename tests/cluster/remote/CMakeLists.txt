kstage_test(remote kstage_test_real)
