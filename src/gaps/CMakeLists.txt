kstage_library(gaps PUBLIC kstage_engine kstage_embedded)
kstage_embed(kstage_gaps HonouredTable honoured.yaml)
