kstage_library(kube PUBLIC kstage_value)
