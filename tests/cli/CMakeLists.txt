kstage_test(cli kstage_test_world)
add_dependencies(cli_test kstage)
