kstage_library(explain PUBLIC kstage_engine PRIVATE kstage_patch)
