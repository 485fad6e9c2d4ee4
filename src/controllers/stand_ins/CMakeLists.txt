kstage_library(stand_ins PUBLIC kstage_runtime)
