#include "controllers/integration/traits.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "controllers/integration/api.h"
#include "controllers/integration/schedule.h"
#include "kube/names.h"
#include "kube/quantity.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::embedded_files {
std::string_view IntegrationTraits();
}

namespace kstage::camel {
namespace {

const Value& Table() {
  static const auto* const kTable =
      new Value(ParseYaml(embedded_files::IntegrationTraits()).value());
  return *kTable;
}

bool IsText(const Value& v) { return v.is_string(); }
bool IsSwitch(const Value& v) { return v.is_bool(); }
bool IsCount(const Value& v) { return v.is_int() && v.integer() >= 0 && v.integer() <= INT32_MAX; }
bool IsPositive(const Value& v) { return IsCount(v) && v.integer() > 0; }
bool IsPort(const Value& v) { return IsPositive(v) && v.integer() <= UINT16_MAX; }
bool IsName(const Value& v) { return IsDnsLabel(v.str()); }
bool IsLabel(const Value& v) { return v.is_string() && IsLabelValue(v.str()); }
bool IsPair(const Value& v) { return v.str().contains('=') && !v.str().starts_with('='); }
bool IsMount(const Value& v) { return MountRef::Parse(v.str()).has_value(); }
bool IsMode(const Value& v) { return v == "jvm" || v == "native"; }
bool IsQuantity(const Value& v) {
  return Quantity::FromValue(v).value_or(-Quantity::FromInt(1)) >= Quantity();
}

bool IsShare(const Value& v) {
  static const RE2 kPercentage(R"(\d+%)");
  return IsCount(v) || RE2::FullMatch(v.str(), kPercentage);
}

bool IsSchedule(const Value& v) { return IsCronJobSchedule(v.str()); }

struct KeyType {
  enum class Shape { kString, kScalar, kList };

  std::string_view name;
  Shape shape;
  bool (*accepts)(const Value&);  // Of a list, each item.
  std::string_view wanted;
};
using enum KeyType::Shape;

constexpr auto kTypes = std::to_array<KeyType>({
    {"text", kString, IsText, "a string"},
    {"name", kString, IsName, "a DNS label"},
    {"label", kString, IsLabel, "fit for a label's value"},
    {"quantity", kString, IsQuantity, "a quantity, such as 500m or 1Gi"},
    {"schedule", kString, IsSchedule, "a schedule of five fields"},
    {"switch", kScalar, IsSwitch, "true or false"},
    {"count", kScalar, IsCount, "a whole number, 0 or more"},
    {"positive", kScalar, IsPositive, "a whole number, 1 or more"},
    {"port", kScalar, IsPort, "a port, from 1 to 65535"},
    {"share", kScalar, IsShare, "a count or a percentage"},
    {"texts", kList, IsText, "a list of strings"},
    {"pairs", kList, IsPair, "a list of NAME=VALUE"},
    {"mounts", kList, IsMount, "a list of configmap:NAME and secret:NAME"},
    {"modes", kList, IsMode, "a list of jvm and native"},
});

// A choice of words is a text.
const KeyType& TypeNamed(const Value& name) {
  const auto* found = std::ranges::find(kTypes, name.str(), &KeyType::name);
  return found == kTypes.end() ? kTypes[0] : *found;
}

Value Typed(const Value& value, const KeyType& type) {
  if (!value.is_string() || type.shape == kString) return value;
  if (type.shape == kList && !value.str().starts_with('[')) return Value::Array({value});
  return ParseJson(value.str()).value_or(value);
}

// "request-cpu" is "requestCPU".
std::string_view KnownSpelling(std::string_view id, std::string_view key) {
  const std::string joined = absl::StrReplaceAll(key, {{"-", ""}});
  for (const Value& known : Table()[id].keys()) {
    if (absl::EqualsIgnoreCase(known.str(), joined)) return known.str();
  }
  return key;
}

Value WithKey(const Value& traits, std::string_view id, std::string_view key, const Value& given) {
  if (FirstOf({given}).is_null()) return traits;
  key = KnownSpelling(id, key);
  if (id == "quarkus" && (key == "packageTypes" || key == "package-type")) {
    const Value types = Typed(given, TypeNamed("modes"));
    std::vector<Value> modes(std::from_range, types.items());
    std::ranges::replace(modes, Value("fast-jar"), Value("jvm"));
    return traits.WithPath({id, "buildMode"}, types.is_array() ? Value::Array(modes) : types);
  }
  return traits.WithPath({id, key}, Typed(given, TypeNamed(Table()[id][key])));
}

bool Fits(const Value& value, const Value& type_name) {
  if (type_name.is_array()) return std::ranges::contains(type_name.items(), value);
  const KeyType& type = TypeNamed(type_name);
  if (type.shape != kList) return type.accepts(value);
  return value.is_array() && std::ranges::all_of(value.items(), type.accepts);
}

}  // namespace

Value WithTraits(Value traits, const Value& written) {
  for (const auto& [id, trait] : written.members()) {
    if (!trait.is_object() && !trait.is_null()) traits = traits.With(id, trait);
    for (const Value& layer : {trait["configuration"], trait.Without("configuration")}) {
      for (const auto& [key, value] : layer.members()) traits = WithKey(traits, id, key, value);
    }
  }
  return traits;
}

Value WithTraitAnnotations(Value traits, const Value& annotations) {
  constexpr std::string_view kPrefix = "trait.camel.apache.org/";
  for (const auto& [name, value] : annotations.members()) {
    if (!name.starts_with(kPrefix)) continue;
    const std::pair<std::string_view, std::string_view> path =
        absl::StrSplit(name.substr(kPrefix.size()), absl::MaxSplits('.', 1));
    traits = path.second.empty() ? traits.With(path.first, value)
                                 : WithKey(traits, path.first, path.second, value);
  }
  return traits;
}

Result<> CheckTraits(const Value& traits) {
  for (const auto& [id, trait] : traits.members()) {
    if (!trait.is_object()) return Fail("trait {} is {}, but must have keys", id, ToJson(trait));
    for (const auto& [key, value] : trait.members()) {
      const Value& type = Table()[id][key];
      if (type.is_null() || Fits(value, type)) continue;
      return Fail("trait {}.{} is {}, but must be {}", id, key, ToJson(value),
                  type.is_array() ? "one of " + ToJson(type) : std::string(TypeNamed(type).wanted));
    }
  }
  return {};
}

std::string DescribeTraits(const Value& traits) {
  std::vector<std::string> applied;
  std::vector<std::string> ignored;
  for (const auto& [id, trait] : traits.members()) {
    // Camel K 2.x keeps some traits, such as `master`, under `addons`.
    if (id != "addons") (Table().has(id) ? applied : ignored).emplace_back(id);
    if (!Table().has(id) && id != "addons") continue;
    for (const auto& [key, value] : trait.members()) {
      if (!Table()[id].has(key)) ignored.push_back(fmt::format("{}.{}", id, key));
    }
  }
  std::string text = "applied: " + (applied.empty() ? "defaults" : absl::StrJoin(applied, ", "));
  if (!ignored.empty()) text += "; not applied: " + absl::StrJoin(ignored, ", ");
  return text;
}

std::optional<MountRef> MountRef::Parse(std::string_view text) {
  static const RE2 kForm(R"((configmap|secret):([a-z0-9][a-z0-9.-]*)(?:/([\w.-]+))?(?:@([^:]+))?)");
  MountRef ref;
  if (!RE2::FullMatch(text, kForm, &ref.type, &ref.name, &ref.key, &ref.path)) return std::nullopt;
  return ref;
}

}  // namespace kstage::camel
