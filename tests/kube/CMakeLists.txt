kstage_test(kube kstage_kube)
