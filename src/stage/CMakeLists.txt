kstage_library(stage PUBLIC kstage_runtime kstage_jq kstage_cel kstage_gotemplate)
kstage_embed(kstage_stage StageForm stage.form.yaml)
