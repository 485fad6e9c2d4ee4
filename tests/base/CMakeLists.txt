kstage_test(base kstage_base)
