#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "lang/text/regex.h"
#include "validation/cel_rules.h"
#include "validation/custom_resources.h"
#include "validation/kind_checks.h"

namespace kstage::validation {
namespace {

void CheckCrdNames(const Field& names) {
  names["plural"].IsNeeded(kServiceName);
  names["singular"].IsNeeded(kServiceName);
  for (const char* key : {"kind", "listKind"})
    names[key].Holding(absl::AsciiStrToLower(names[key].str())).IsNeeded(kServiceName);
  if (names["kind"].is_filled() && names["kind"].value() == names["listKind"].value())
    names["listKind"].Invalid("kind and listKind may not be the same");
  for (const char* list : {"shortNames", "categories"}) {
    for (const Field& name : names[list].items()) name.Is(kServiceName);
  }
}

void CheckListType(const Field& schema) {
  const Field kind = schema["x-kubernetes-list-type"];
  const Field keys = schema["x-kubernetes-list-map-keys"];
  if (kind.is_set()) {
    kind.IsOneOf({"atomic", "set", "map"});
    if (schema["type"].Needed() && schema["type"].str() != "array")
      schema["type"].Invalid("must be array if x-kubernetes-list-type is specified");
  }
  if (kind.str() != "map") {
    if (keys.is_filled() && kind.Needed()) kind.Invalid("must be map if there are map keys");
    return;
  }
  keys.Needed();
  const Field item = schema["items"];
  if (!item.is_set()) return;
  if (item["type"].str() != "object")
    return item["type"].Invalid("must be object in a list of type map");
  std::vector<Value> seen;
  for (const Value& key : keys.value().items()) {
    const Field property = item["properties"].Entry(key.str());
    if (!property.is_set()) {
      keys.Invalid("entries must all be names of item properties");
    } else if (!property["default"].is_set() &&
               !std::ranges::contains(item["required"].value().items(), key)) {
      property["default"].Required("a key of a list must have a default or be required");
    }
    if (std::ranges::contains(seen, key)) keys.Invalid("must not contain duplicate entries");
    seen.push_back(key);
  }
}

// Calls `visit` for a schema and for all that are below it. It is told which is the root.
void ForEachSchema(const Field& schema, bool root, void (*visit)(const Field&, bool)) {
  if (!schema.value().is_object()) return;
  visit(schema, root);
  const Field properties = schema["properties"];
  for (const Value& name : properties.value().keys())
    ForEachSchema(properties.Entry(name.str()), false, visit);
  ForEachSchema(schema["items"], false, visit);
  ForEachSchema(schema["additionalProperties"], false, visit);
}

void CheckKeywords(const Field& schema, bool /*root*/) {
  const Value& given = schema.value();
  schema["type"].MayBeOneOf({"array", "boolean", "integer", "number", "object", "string"});
  for (const char* key :
       {"id", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies"}) {
    if (given.has(key)) schema[key].Forbidden("is not supported");
  }
  if (given["uniqueItems"].boolean()) schema["uniqueItems"].Forbidden("use x-kubernetes-list-type");
  if (given["items"].is_array()) schema["items"].Forbidden("must be a schema, and not a list");
  if (given.has("properties") && given.has("additionalProperties") &&
      given["additionalProperties"] != true)
    schema["additionalProperties"].Forbidden(
        "additionalProperties and properties are mutual exclusive");
  if (given["x-kubernetes-preserve-unknown-fields"] == false)
    schema["x-kubernetes-preserve-unknown-fields"].Invalid("must be true or undefined");
  if (const Field kind = schema["x-kubernetes-map-type"]; kind.is_set())
    kind.IsOneOf({"atomic", "granular"});
  CheckListType(schema);
}

void CheckStructure(const Field& schema, bool root) {
  const Value& given = schema.value();
  const Field type = schema["type"];
  if (!given["x-kubernetes-int-or-string"].boolean() &&
      !given["x-kubernetes-preserve-unknown-fields"].boolean()) {
    type.Needed();
  }
  if (root && type.is_filled() && type.str() != "object")
    type.Invalid("must be object at the root");
  if (type.str() == "array" && !given.has("items")) schema["items"].Required();
  if (const Field pattern = schema["pattern"];
      pattern.is_set() && !lang::Regex::Compile(pattern.str()))
    pattern.Invalid("must be a valid regular expression");
  if (!root) return;
  const Field metadata = schema["properties"].Entry("metadata");
  if (!metadata["properties"].value().Without("name").Without("generateName").empty())
    metadata.Forbidden("must not specify anything other than name and generateName");
}

void CheckDefault(const Field& schema, bool /*root*/) {
  if (schema["default"].is_set()) SchemaChecker().CheckValue(schema["default"], schema.value());
}

void CheckRulesCompile(const Field& schema, bool root) {
  if (schema.value().has("x-kubernetes-validations"))
    std::ignore =
        CelRules(schema, root || schema.value()["x-kubernetes-embedded-resource"].boolean());
}

void CheckSchema(const Field& schema) {
  const size_t earlier = schema.faults();
  ForEachSchema(schema, true, CheckKeywords);
  const size_t of_keywords = schema.faults();
  ForEachSchema(schema, true, CheckStructure);
  if (schema.faults() == of_keywords) ForEachSchema(schema, true, CheckDefault);
  if (schema.faults() == earlier) ForEachSchema(schema, true, CheckRulesCompile);
}

void CheckScalePaths(const Field& scale) {
  if (!scale.is_set()) return;
  for (const auto& [key, prefix] :
       {std::pair("specReplicasPath", ".spec."), {"statusReplicasPath", ".status."}}) {
    if (scale[key].Needed() && !scale[key].str().starts_with(prefix))
      scale[key].Invalid(fmt::format("should be a json path that starts with {}", prefix));
  }
  const Field selector = scale["labelSelectorPath"];
  if (selector.is_filled() && !selector.str().starts_with(".spec.") &&
      !selector.str().starts_with(".status."))
    selector.Invalid("should be a json path under either .spec or .status");
}

void CheckColumns(const Field& columns) {
  for (const Field& column : columns.items()) {
    column["name"].Needed();
    if (column["type"].Needed() &&
        !column["type"].IsAmong({"boolean", "date", "integer", "number", "string"}))
      column["type"].Invalid("must be one of boolean, date, integer, number and string");
    const Field path = column["JSONPath"].Holding(column["jsonPath"].value());
    if (path.Needed() && !path.str().starts_with('.')) path.Invalid("must start with a dot");
  }
}

void CheckSelectableFields(const Field& fields, const Value& schema) {
  for (const Field& field : fields.items()) {
    const Field path = field["jsonPath"];
    if (!path.Needed()) continue;
    const Value* below = &schema;
    for (const auto step : std::views::split(path.str().substr(1), '.'))
      below = &(*below)["properties"][std::string_view(step)];
    if (!path.str().starts_with('.') ||
        !path.Holding((*below)["type"]).IsAmong({"string", "boolean", "integer"}))
      path.Invalid("must point to a field of type string, boolean or integer");
  }
}

void CheckVersions(const Field& spec) {
  const Field versions = spec["versions"];
  // What all versions share is reported as in the CRDs of old, which had it only once.
  const auto part = [&](const Field& version, std::string_view key, std::string_view shared) {
    const auto same = [&](const Value& other) { return other[key] == version.value()[key]; };
    return std::ranges::all_of(versions.value().items(), same)
               ? version[key].Called(spec[shared].path())
               : version[key];
  };
  std::vector<Value> names;
  int stored = 0;
  for (const Field& version : versions.items()) {
    version["name"].Is(kServiceName);
    if (std::ranges::contains(names, version["name"].value()))
      versions.Invalid("must contain unique version names");
    names.push_back(version["name"].value());
    stored += version["storage"].value().boolean() ? 1 : 0;
    const Field schema = part(version, "schema", "validation")["openAPIV3Schema"];
    if (!schema.is_set()) version["schema"]["openAPIV3Schema"].Required();
    CheckSchema(schema);
    CheckScalePaths(part(version, "subresources", "subresources")["scale"]);
    CheckColumns(part(version, "additionalPrinterColumns", "additionalPrinterColumns"));
    CheckSelectableFields(part(version, "selectableFields", "selectableFields"), schema.value());
  }
  if (stored != 1)
    versions.Holding(stored).Invalid("must have exactly one version marked as storage version");
  if (!names.empty()) spec["version"].Holding(names[0]).MayBe(kServiceName);
}

void CheckConversion(const Field& conversion) {
  const Value& webhook = conversion.value()["webhook"];
  const Field config = conversion["webhookClientConfig"].Holding(webhook["clientConfig"]);
  const Field versions =
      conversion["conversionReviewVersions"].Holding(webhook["conversionReviewVersions"]);
  conversion["strategy"].IsNeededOneOf({"None", "Webhook"});
  if (conversion["strategy"].str() == "Webhook") {
    CheckWebhookClient(config);
    versions.Needed();
  } else {
    config.NotAllowed("is only for the strategy Webhook");
    versions.NotAllowed("is only for the strategy Webhook");
  }
}

}  // namespace

void CheckCrd(const Change& change) {
  const Field spec = change.object["spec"];
  const Field stored = change.object["status"]["storedVersions"];
  if (!stored.is_filled()) stored.Invalid("must have at least one stored version");
  for (const Field& name : stored.items()) {
    const auto named = [&](const Value& version) { return version["name"] == name.value(); };
    if (std::ranges::none_of(spec["versions"].value().items(), named))
      name.Invalid("must appear in spec.versions");
  }
  if (!change.Touches("spec")) return;
  const Field group = spec["group"];
  const Field name = change.object["metadata"]["name"];
  if (name.is_filled() &&
      name.str() != fmt::format("{}.{}", spec["names"]["plural"].str(), group.str()))
    name.Invalid(R"(must be spec.names.plural+"."+spec.group)");
  if (group.IsNeeded(kDnsSubdomain) && !group.str().contains('.'))
    group.Invalid("should be a domain with at least one dot");
  const std::string dotted = "." + std::string(group.str());
  if (dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io"))
    change.object["metadata"]["annotations"].Entry("api-approved.kubernetes.io").Needed();
  spec["scope"].IsNeededOneOf({"Cluster", "Namespaced"});
  if (spec["preserveUnknownFields"].value().boolean())
    spec["preserveUnknownFields"].Invalid(
        "cannot be true; use x-kubernetes-preserve-unknown-fields");
  CheckCrdNames(spec["names"]);
  CheckVersions(spec);
  CheckConversion(spec["conversion"]);
  if (change.is_new()) return;
  spec["scope"].Keeps(change.before["spec"]["scope"]);
  spec["names"]["kind"].Keeps(change.before["spec"]["names"]["kind"]);
}

}  // namespace kstage::validation
