kstage_library(remote PUBLIC kstage_cluster kstage_net)
