#include <absl/strings/ascii.h>

#include <algorithm>

#include "validation/crd_schemas.h"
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
    if (!column["format"].IsAmong(
            {"", "byte", "date", "date-time", "double", "float", "int32", "int64", "password"}))
      column["format"].Invalid("is no format of a column");
    const Field path = column["JSONPath"].Holding(column["jsonPath"].value());
    if (path.Needed() && !path.str().starts_with('.')) path.Invalid("must start with a dot");
  }
}

void CheckSelectableFields(const Field& fields, const Value& schema) {
  std::vector<Value> paths;
  for (const Field& field : fields.items()) {
    const Field path = field["jsonPath"];
    if (!path.Needed()) continue;
    const Value below = path.str().contains('[') ? Value() : SchemaAt(schema, path.str());
    if (path.str().starts_with(".metadata.") ||
        !path.Holding(below["type"]).IsAmong({"string", "boolean", "integer"}))
      path.Invalid("must point to a string, boolean or integer outside the metadata");
    if (!below.is_null()) path.IsNewIn(paths);
  }
  fields.Holding(Value::Array(paths)).HasAtMost(8);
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
    const Field subresources = part(version, "subresources", "subresources");
    CheckCrdSchema(schema, subresources["status"].is_set());
    CheckScalePaths(subresources["scale"]);
    if (const Field warning = version["deprecationWarning"];
        warning.is_set() &&
        (!version["deprecated"].is_true() || !warning.is_filled() || warning.str().size() > 256))
      warning.Invalid("is for a deprecated version, and has 1 to 256 characters");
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
    CheckReviewVersions(versions);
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
  std::vector<Value> unclaimed(std::from_range, stored.value().items());
  for (const Value& version : spec.value()["versions"].items()) {
    if (std::erase(unclaimed, version["name"]) == 0 && version["storage"].boolean())
      stored.Invalid("must have the storage version");
  }
  if (!change.Touches("spec")) return;
  const Field group = spec["group"];
  const Field name = change.object["metadata"]["name"];
  if (change.is_new() && name.is_filled() &&
      name.str() != fmt::format("{}.{}", spec["names"]["plural"].str(), group.str()))
    name.Invalid(R"(must be spec.names.plural+"."+spec.group)");
  if (group.IsNeeded(kDnsSubdomain) && !group.str().contains('.'))
    group.Invalid("should be a domain with at least one dot");
  const std::string dotted = "." + std::string(group.str());
  if (dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io"))
    change.object["metadata"]["annotations"]
        .Entry("api-approved.kubernetes.io")
        .IsNeeded({[](std::string_view text) {
                     return text.starts_with("unapproved") || text.contains("://");
                   },
                   "the URL of the approval, or start with \"unapproved\""});
  spec["scope"].IsNeededOneOf({"Cluster", "Namespaced"});
  if (spec["preserveUnknownFields"].value().boolean())
    spec["preserveUnknownFields"].Invalid(
        "cannot be true; use x-kubernetes-preserve-unknown-fields");
  CheckCrdNames(spec["names"]);
  CheckVersions(spec);
  CheckConversion(spec["conversion"]);
  if (change.is_new()) return;
  spec["scope"].Keeps(change.before["spec"]["scope"]);
  group.Keeps(change.before["spec"]["group"]);
  spec["names"]["plural"].Keeps(change.before["spec"]["names"]["plural"]);
  spec["names"]["kind"].Keeps(change.before["spec"]["names"]["kind"]);
}

}  // namespace kstage::validation
