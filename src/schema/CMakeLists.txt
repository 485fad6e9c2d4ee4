kstage_library(schema PUBLIC kstage_kube)
kstage_embed(kstage_schema BuiltinKinds builtin_kinds.txt)
kstage_embed(kstage_schema NewerFields newer_fields.txt)
kstage_embed(kstage_schema FieldNumbers field_numbers.txt)
