kstage_test(patch kstage_patch)
