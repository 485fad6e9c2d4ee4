#include "specimens.h"

#include <algorithm>

#include "base/file.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

using Kind = schema::Type::Kind;

template <typename Range>
auto OneOf(const Range& range, Random& random) {
  return range[random.Below(range.size())];
}

Value FreshValue(const schema::Type& type, Random& random) {
  static const Value kChoices = Yaml(R"(
    texts: ['', a, app, data, Bad_Name, 'a b', a.b/c, a/b/c, /abs, ../up, '-a', '1', 10.1.0.9, '*', Always, Never, None,
            OnFailure, Exists, In, Recreate, OnDelete, ClusterIP, NodePort, ExternalName, Local, UDP, Group,
            aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]
    keys: [a, a.b/c, 'bad key', cpu, memory, '', ..a]
    integers: [-1, 0, 1, 2, 80, 101, 1000, 65536, 2147483647]
    amounts: [-1, 0, 1, 65536, 0%, 50%, 150%, http, '', 'Bad Name']
    quantities: ['0', '-1', 1m, '2', 1500m, 1Gi])");
  const auto pick = [&](const char* list) { return OneOf(kChoices[list].items(), random); };
  switch (type.kind) {
    case Kind::kString:
      return pick("texts");
    case Kind::kInt:
      return pick("integers");
    case Kind::kBool:
      return random.Chance(0.5);
    case Kind::kIntOrString:
      return pick("amounts");
    case Kind::kQuantity:
      return pick("quantities");
    case Kind::kList:
      return random.Chance(0.2) ? Value::Array()
                                : Value::Array({FreshValue(*type.element, random)});
    case Kind::kMap:
      return Value::Object({{pick("keys").str(), FreshValue(*type.element, random)}});
    case Kind::kStruct:
      return Value::Object();
    default:
      return {};
  }
}

// Fields that the server sets or that say what the object is.
bool IsOffLimits(const schema::Field& field) {
  static const Value kNames =
      Yaml("[apiVersion, status, managedFields, resourceVersion, selfLink, generateName]");
  return field.newer || std::ranges::contains(kNames.items(), field.name);
}

Value MutatedStruct(const Value& value, const schema::Type& type, Random& random,
                    std::string& where) {
  std::vector<const schema::Field*> fields;
  for (const schema::Field& field : type.fields) {
    const Value& present = value[field.name.str()];
    if (IsOffLimits(field) || (where.empty() && field.name == "kind") ||
        (where == ".metadata" &&
         (field.name == "name" || field.name == "namespace" || field.name == "uid"))) {
      continue;
    }
    // A field that is there counts by how much is in it.
    fields.insert(fields.end(), present.is_null() ? 1 : 4 + ToJson(present).size() / 8, &field);
  }
  if (fields.empty()) return value;
  const schema::Field& field = *OneOf(fields, random);
  where += fmt::format(".{}", field.name.str());
  const Value changed = Mutated(value[field.name.str()], *field.type, random, where);
  return changed.is_null() ? value.Without(field.name.str())
                           : value.With(field.name.str(), changed);
}

}  // namespace

std::vector<Value> Specimens() {
  std::vector<Value> specimens(std::from_range,
                               Yaml(Must(ReadFile("tests/apiserver/specimens.yaml"))).items());
  for (Value& specimen : specimens) {
    if (specimen["spec"]["template"]["spec"] == "POD")
      specimen = specimen.WithPath({"spec", "template", "spec"}, specimens[0]["spec"]);
  }
  return specimens;
}

std::vector<Value> MoreSpecimens() {
  return {std::from_range, Yaml(Must(ReadFile("tests/apiserver/more_specimens.yaml"))).items()};
}

std::string CollectionOf(const KindRef& kind) {
  const Resource& resource = *schema::Catalog::Builtin().FindResource(kind);
  return fmt::format("/{}/{}/{}{}", kind.api_version == "v1" ? "api" : "apis", kind.api_version,
                     resource.namespaced ? "namespaces/NS/" : "", resource.plural);
}

Value Mutated(const Value& value, const schema::Type& type, Random& random, std::string& where) {
  const bool is_top = where.empty() || where == ".metadata";
  const bool goes_in = is_top || random.Chance(value.is_null() ? 0.6 : 0.93);
  if (goes_in && type.kind == Kind::kStruct) return MutatedStruct(value, type, random, where);
  if (goes_in && type.kind == Kind::kList && !value.empty()) {
    std::vector<Value> items(std::from_range, value.items());
    const size_t index = random.Below(items.size());
    where += fmt::format("[{}]", index);
    if (random.Chance(0.07)) {
      where += " twice";
      return value.Appended(items[index]);
    }
    items[index] = Mutated(items[index], *type.element, random, where);
    std::erase(items, Value());
    return Value::Array(items);
  }
  Value fresh = !value.is_null() && random.Chance(0.2) ? Value() : FreshValue(type, random);
  where += " = " + ToJson(fresh);
  if (type.kind == Kind::kMap && !fresh.is_null())
    return value.With(fresh.keys()[0].str(), fresh.values()[0]);
  return fresh;
}

}  // namespace kstage::testing
