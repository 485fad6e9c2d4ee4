kstage_library(scenario PUBLIC kstage_engine kstage_embedded kstage_stand_ins)
kstage_embed(kstage_scenario ReportPage report.html)
kstage_embed(kstage_scenario ScenarioForm scenario.form.yaml)
