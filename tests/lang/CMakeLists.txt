kstage_test(lang kstage_cel kstage_gotemplate kstage_jq)
