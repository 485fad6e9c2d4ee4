kstage_test(embedded kstage_embedded)
