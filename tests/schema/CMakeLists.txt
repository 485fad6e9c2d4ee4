kstage_test(schema kstage_schema)
