kstage_library(patch PUBLIC kstage_schema)
