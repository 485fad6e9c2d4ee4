kstage_library(kubelet PUBLIC kstage_stage)
kstage_embed(kstage_kubelet UsageForm usage.form.yaml)
