kstage_test(served kstage_test_real PkgConfig::sqlite)
add_dependencies(served_test kstage)
