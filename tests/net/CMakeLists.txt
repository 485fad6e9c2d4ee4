kstage_test(net kstage_test_real)
