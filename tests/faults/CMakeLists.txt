kstage_test(faults kstage_test_world)
add_dependencies(faults_test kstage)
