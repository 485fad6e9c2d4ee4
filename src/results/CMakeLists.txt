kstage_library(results PUBLIC kstage_embedded kstage_stage PRIVATE kstage_explain)
kstage_embed(kstage_results ReportPage report.html)
