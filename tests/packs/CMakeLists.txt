kstage_test(packs kstage_test_world)
