kstage_library(schema PUBLIC kstage_value)
kstage_embed(kstage_schema BuiltinKinds builtin_kinds.txt)
