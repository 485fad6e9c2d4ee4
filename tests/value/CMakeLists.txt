kstage_test(value kstage_value)
