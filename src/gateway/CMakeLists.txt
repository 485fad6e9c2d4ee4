kstage_library(gateway PUBLIC kstage_apiserver kstage_remote)
kstage_embed(kstage_gateway FaultPlanForm plan_file.form.yaml)
