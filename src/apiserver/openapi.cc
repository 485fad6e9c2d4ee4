#include "apiserver/openapi.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/protobuf_wire.h"
#include "base/random.h"
#include "cluster/embedded/editing.h"
#include "schema/builtin_table.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::apiserver {
namespace {

using schema::Type;

std::string PathOf(std::string_view api_version) {
  return fmt::format("{}/{}", api_version == "v1" ? "api" : "apis", api_version);
}

Value KindMarker(const Resource& resource) {
  const std::string_view version = resource.api_version;
  return Value::Object({{"group", GroupOf(version)},
                        {"version", version.substr(version.find('/') + 1)},
                        {"kind", resource.kind}});
}

// The name that a real server has for "core.v1.PodSpec".
std::string PublishedName(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kHomes[] = {
      {"meta.", "apimachinery.pkg.apis"},
      {"apiextensions.", "apiextensions-apiserver.pkg.apis"},
      {"apiregistration.", "kube-aggregator.pkg.apis"},
      {"Quantity", "apimachinery.pkg.api.resource"},
      {"IntOrString", "apimachinery.pkg.util.intstr"}};
  for (const auto& [start, home] : kHomes) {
    if (name.starts_with(start)) return fmt::format("io.k8s.{}.{}", home, name);
  }
  return fmt::format("io.k8s.api.{}", name);
}

Value OfType(std::string_view type, const Value& format = {}) {
  return embedded::WithDefaults({}, {{"type", type}, {"format", format}});
}

// The schemas of one document.
class Components {
 public:
  Components() {
    for (const auto& [name, type] : schema::BuiltinTable::Get().types()) names_[&type] = name;
  }

  // Adds the kind's schema, and returns a reference to it.
  Value Add(const schema::KindInfo& kind) {
    const Value marker = KindMarker(kind.resource);
    std::string name;
    if (kind.builtin) {
      name = Define(*kind.type);
    } else {
      std::vector<std::string_view> domain = absl::StrSplit(marker["group"].str(), '.');
      std::ranges::reverse(domain);
      name = fmt::format("{}.{}.{}", absl::StrJoin(domain, "."), marker["version"].str(),
                         kind.resource.kind);
      schemas_[name] = kind.version["schema"]["openAPIV3Schema"]
                           .With("type", "object")
                           .WithPath({"properties", "apiVersion"}, OfType("string"))
                           .WithPath({"properties", "kind"}, OfType("string"))
                           .WithPath({"properties", "metadata"},
                                     SchemaOf(*schema::BuiltinTable::Get().object_meta()));
    }
    schemas_[name] = schemas_[name].With("x-kubernetes-group-version-kind", Value::Array({marker}));
    return Reference(name);
  }

  Value ToValue() const {
    return Value::Object(std::vector<Value::Member>(schemas_.begin(), schemas_.end()));
  }

 private:
  static Value Reference(const std::string& name) {
    return Value::Object({{"$ref", "#/components/schemas/" + name}});
  }

  std::string Define(const Type& type) {
    std::string name = PublishedName(names_.at(&type));
    if (!schemas_.try_emplace(name).second) return name;
    if (type.kind != Type::Kind::kStruct) {
      schemas_[name] = Value::Object(
          {{"oneOf",
            Value::Array({OfType("string"),
                          OfType(type.kind == Type::Kind::kQuantity ? "number" : "integer")})}});
      return name;
    }
    std::vector<Value::Member> properties;
    for (const schema::Field& field : type.fields) {
      if (!field.newer) properties.emplace_back(field.name.str(), SchemaOf(field));
    }
    schemas_[name] = embedded::WithDefaults(
        OfType("object"), {{"properties", Value::Object(properties)},
                           {"x-kubernetes-map-type", type.atomic ? "atomic" : Value()}});
    return name;
  }

  Value SchemaOf(const schema::Field& field) {
    const Type& type = *field.type;
    Value strategy = type.merges ? "merge" : Value();
    if (!field.patch_strategy.empty()) strategy = field.patch_strategy;
    Value list_type = type.key_fields.empty() ? "set" : "map";
    if (type.atomic) list_type = "atomic";
    const Value keys = Value::Array(std::vector<Value>(std::from_range, type.key_fields));
    return embedded::WithDefaults(
        SchemaOf(type),
        {{"default", field.default_value},
         {"x-kubernetes-patch-strategy", strategy},
         {"x-kubernetes-patch-merge-key", type.merge_key.empty() ? Value() : type.merge_key},
         {"x-kubernetes-list-type", type.kind == Type::Kind::kList ? list_type : Value()},
         {"x-kubernetes-list-map-keys", keys.empty() ? Value() : keys},
         {"x-kubernetes-map-type",
          type.kind == Type::Kind::kMap && type.atomic ? "atomic" : Value()}});
  }

  Value SchemaOf(const Type& type) {
    using enum Type::Kind;
    switch (type.kind) {
      case kAny:
        return Value::Object({{"x-kubernetes-preserve-unknown-fields", true}});
      case kMap:
        return OfType("object").With("additionalProperties", SchemaOf(*type.element));
      case kList:
        return OfType("array").With("items", SchemaOf(*type.element));
      case kString:
        return OfType("string");
      case kInt:
        return OfType("integer");
      case kNumber:
        return OfType("number");
      case kBool:
        return OfType("boolean");
      case kTime:
      case kMicroTime:
        return OfType("string", "date-time");
      default:
        return Value::Object({{"allOf", Value::Array({Reference(Define(type))})}});
    }
  }

  std::map<const Type*, std::string_view> names_;
  std::map<std::string, Value> schemas_;
};

// Clients look only at `patch`: for the kind, its patch types, and whether it has fieldValidation.
Value PatchOperation(const schema::KindInfo& kind, const Value& reference) {
  Value content;
  for (const std::string_view type :
       {"apply-patch+yaml", "json-patch+json", "merge-patch+json", "strategic-merge-patch+json"}) {
    if (kind.builtin || !type.starts_with("strategic"))
      content = content.WithPath({fmt::format("application/{}", type), "schema"}, OfType("object"));
  }
  Value parameters;
  for (const char* name : {"dryRun", "fieldManager", "fieldValidation"})
    parameters = parameters.Appended(
        Value::Object({{"name", name}, {"in", "query"}, {"schema", OfType("string")}}));
  return Value::Object({{"parameters", parameters},
                        {"requestBody", Value::Object({{"content", content}})},
                        {"x-kubernetes-action", "patch"},
                        {"x-kubernetes-group-version-kind", KindMarker(kind.resource)}})
      .WithPath({"responses", "200", "description"}, "OK")
      .WithPath({"responses", "200", "content", "application/json", "schema"}, reference);
}

// Null if no kind is served there.
Value DocumentAt(std::string_view path, const schema::Catalog& catalog) {
  Components components;
  Value paths;
  for (const auto& [ref, kind] : catalog.kinds()) {
    if (PathOf(ref.api_version) != path) continue;
    const std::string route = fmt::format("/{}/{}{}/{{name}}", path,
                                          kind.resource.namespaced ? "namespaces/{namespace}/" : "",
                                          kind.resource.plural);
    paths = paths.WithPath({route, "patch"}, PatchOperation(kind, components.Add(kind)));
  }
  if (paths.is_null()) return {};
  return Value::Object({{"openapi", "3.0.0"},
                        {"info", Value::Object({{"title", "Kubernetes"},
                                                {"version", schema::BuiltinTable::Release()}})},
                        {"paths", paths},
                        {"components", Value::Object({{"schemas", components.ToValue()}})}});
}

Value DocumentIndex(const schema::Catalog& catalog) {
  std::map<std::string, std::string> contents;
  for (const auto& [ref, kind] : catalog.kinds())
    contents[PathOf(ref.api_version)] += ref.kind + ToJson(kind.version);
  Value paths;
  for (const auto& [path, content] : contents) {
    const uint64_t hash = Random(0).Fork(schema::BuiltinTable::Release()).Fork(content).Next();
    paths = paths.WithPath({path, "serverRelativeURL"},
                           fmt::format("/openapi/v3/{}?hash={:016X}", path, hash));
  }
  return Value::Object({{"paths", paths}});
}

}  // namespace

ApiResult<HttpResponse> ServeOpenApi(const Inquiry& inquiry, const schema::Catalog& catalog) {
  constexpr std::string_view kV3 = "/openapi/v3/";
  const std::string& path = inquiry.info.path;
  if (path == "/openapi/v2") {
    if (!FindHeader(inquiry.http.headers, "accept").contains("protobuf"))
      return JsonResponse(
          ParseYaml("{swagger: '2.0', info: {title: Kubernetes, version: unversioned}, paths: {}}")
              .value());
    std::string bytes;
    wire::AppendBytes(1, "2.0", bytes);
    return HttpResponse::Text(200, bytes,
                              "application/com.github.proto-openapi.spec.v2.v1.0+protobuf");
  }
  if (path == "/openapi/v3") return JsonResponse(DocumentIndex(catalog));
  const Value document =
      path.starts_with(kV3) ? DocumentAt(path.substr(kV3.size()), catalog) : Value();
  if (document.is_null()) return NoSuchResource();
  return JsonResponse(document);
}

}  // namespace kstage::apiserver
