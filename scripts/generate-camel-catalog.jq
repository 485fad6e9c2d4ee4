# The input is the catalog's entries. $members has {runtime, id} for each artifact of each runtime.
def names(f): [f] | unique;

map(.component // .dataformat // .language) as $entries
| ($members | names(.[].runtime)) as $runtimes
| ($entries | names(.[] | select(.kind == "dataformat").name)) as $formats
| "runtimes: \($runtimes | tojson)",
  "extensions:",
  ($members
   | map(select(.id | test("-deployment$|^support-") | not))
   | group_by(.id)[]
   | .[0].id as $id
   | names(.[].runtime) as $in
   | ($entries | map(select(.artifactId == "camel-quarkus-" + $id))) as $own
   | {only: ($in | select(. != $runtimes) // []),
      schemes: names($own[] | select(.kind == "component").scheme),
      # Routes name these by their model, but several formats share "json" and the like.
      formats: names($own[] | select(.kind == "dataformat")
                     | .name, (.modelName | select(IN($formats[], "json") | not))),
      languages: names($own[] | select(.kind == "language") | .name, .modelName),
      classes: names($own[].javaType | sub(".*[.]"; ""))}
   | with_entries(select(.value != []))
   | "  \($id): \(tojson)")
