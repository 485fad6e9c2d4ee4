#include "apiserver/discovery.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <vector>

#include "apiserver/offers.h"
#include "base/version.h"
#include "cluster/embedded/editing.h"
#include "schema/builtin_table.h"

namespace kstage::apiserver {
namespace {

// Null if there is none.
template <typename Range>
Value ListOf(const Range& words) {
  return words.empty() ? Value() : Value::Array(std::vector<Value>(words.begin(), words.end()));
}

std::string_view VersionOf(std::string_view api_version) {
  return api_version.substr(api_version.find('/') + 1);
}

class Directory {
 public:
  Directory(const schema::Catalog& catalog, bool with_metrics)
      : catalog_(catalog), versions_(catalog.ApiVersions()) {
    for (const PassingResource& passing : PassingResources()) {
      if ((with_metrics || passing.api_version != kMetricsVersion) && !Has(passing.api_version))
        versions_.emplace_back(passing.api_version);
    }
  }

  bool Has(std::string_view api_version) const {
    return std::ranges::contains(versions_, api_version);
  }

  // Without the core group.
  std::vector<std::string_view> Groups() const {
    std::vector<std::string_view> groups;
    for (const std::string& version : versions_) {
      if (version != "v1" && !std::ranges::contains(groups, GroupOf(version)))
        groups.push_back(GroupOf(version));
    }
    return groups;
  }

  // An APIGroup; null if there is none.
  Value Group(std::string_view group) const {
    Value versions;
    for (const std::string& version : versions_) {
      if (GroupOf(version) == group)
        versions = versions.Appended(
            Value::Object({{"groupVersion", version}, {"version", VersionOf(version)}}));
    }
    if (versions.is_null()) return {};
    return Value::Object(
        {{"name", group}, {"versions", versions}, {"preferredVersion", versions.at(0)}});
  }

  Value ResourceList(std::string_view api_version) const {
    std::vector<Value> entries;
    ForEachResource(
        api_version, [&](const schema::KindInfo& kind, const std::vector<Offer>& offers) {
          const Resource& resource = kind.resource;
          for (const Offer& offer : offers) {
            Value entry =
                Value::Object({{"name", fmt::format("{}/{}", resource.plural, offer.subresource)},
                               {"singularName", ""},
                               {"namespaced", resource.namespaced},
                               {"kind", offer.kind.kind},
                               {"verbs", ListOf(offer.verbs)}});
            if (offer.subresource.empty())
              entry = WithNames(entry.With("name", resource.plural), kind, "singularName");
            if (offer.kind.api_version != api_version)
              entry = entry.With("group", offer.kind.group())
                          .With("version", VersionOf(offer.kind.api_version));
            entries.push_back(entry);
          }
        });
    return Value::Object({{"apiVersion", "v1"},
                          {"kind", "APIResourceList"},
                          {"groupVersion", api_version},
                          {"resources", Value::Array(entries)}});
  }

  // An APIGroupDiscovery.
  Value Aggregated(std::string_view group) const {
    Value versions;
    const Value described = Group(group);
    for (const Value& version : described["versions"].items()) {
      Value resources = Value::Array();
      ForEachResource(version["groupVersion"].str(),
                      [&](const schema::KindInfo& kind, const std::vector<Offer>& offers) {
                        resources = resources.Appended(AggregatedEntry(kind, offers));
                      });
      versions = versions.Appended(Value::Object(
          {{"version", version["version"]}, {"resources", resources}, {"freshness", "Current"}}));
    }
    return Value::Object(
        {{"metadata", group.empty() ? Value::Object() : Value::Object({{"name", group}})},
         {"versions", versions}});
  }

 private:
  void ForEachResource(
      std::string_view api_version,
      absl::FunctionRef<void(const schema::KindInfo&, const std::vector<Offer>&)> visit) const {
    std::vector<std::string_view> stored;
    for (const auto& [ref, kind] : catalog_.kinds()) {
      if (ref.api_version != api_version) continue;
      stored.push_back(kind.resource.plural);
      visit(kind, OffersOf(kind));
    }
    for (const PassingResource& passing : PassingResources()) {
      if (passing.api_version != api_version || std::ranges::contains(stored, passing.plural))
        continue;
      const Resource resource{std::string(api_version), std::string(passing.kind),
                              std::string(passing.plural), passing.namespaced};
      visit({resource}, {{"", resource.ref(), passing.verbs}});
    }
  }

  static Value WithNames(const Value& entry, const schema::KindInfo& kind,
                         std::string_view singular_key) {
    const Value& given = kind.definition["names"]["singular"];
    const Value singular = given.is_null() ? absl::AsciiStrToLower(kind.resource.kind) : given;
    return embedded::WithDefaults(
        entry.With(singular_key, kind.resource.api_version == kMetricsVersion ? "" : singular),
        {{"shortNames", ListOf(kind.resource.short_names)},
         {"categories", ListOf(kind.categories)}});
  }

  static Value AggregatedEntry(const schema::KindInfo& kind, const std::vector<Offer>& offers) {
    const auto describe = [](const Offer& offer) {
      return Value::Object(
          {{"responseKind", Value::Object({{"group", offer.kind.group()},
                                           {"version", VersionOf(offer.kind.api_version)},
                                           {"kind", offer.kind.kind}})},
           {"verbs", ListOf(offer.verbs)}});
    };
    Value subresources;
    for (const Offer& offer : std::span(offers).subspan(1))
      subresources = subresources.Appended(describe(offer).With("subresource", offer.subresource));
    return embedded::WithDefaults(WithNames(describe(offers[0]), kind, "singularResource"),
                                  {{"resource", kind.resource.plural},
                                   {"scope", kind.resource.namespaced ? "Namespaced" : "Cluster"},
                                   {"subresources", subresources}});
  }

  const schema::Catalog& catalog_;
  std::vector<std::string> versions_;
};

Value ServerVersion() {
  const std::string_view release = schema::BuiltinTable::Release();
  const std::string_view minor = release.substr(3, release.rfind('.') - 3);
  return Value::Object({{"major", "1"},
                        {"minor", minor},
                        {"gitVersion", release},
                        {"gitCommit", ""},
                        {"gitTreeState", fmt::format("kstage {}", Version())},
                        {"buildDate", "1970-01-01T00:00:00Z"},
                        {"goVersion", ""},
                        {"compiler", ""},
                        {"platform", "linux/amd64"}});
}

HttpResponse ServeRoot(const Inquiry& inquiry, const Directory& directory) {
  const bool core = inquiry.info.path == "/api";
  const bool aggregated = AcceptsAggregatedDiscovery(inquiry.http.headers);
  Value groups = Value::Array();
  for (const std::string_view group : core ? std::vector<std::string_view>{""} : directory.Groups())
    groups = groups.Appended(aggregated ? directory.Aggregated(group) : directory.Group(group));
  if (aggregated) {
    HttpResponse response = JsonResponse(Value::Object({{"apiVersion", "apidiscovery.k8s.io/v2"},
                                                        {"kind", "APIGroupDiscoveryList"},
                                                        {"metadata", Value::Object()},
                                                        {"items", groups}}));
    response.headers = {{"content-type", std::string(kAggregatedDiscovery)}};
    return response;
  }
  if (!core)
    return JsonResponse(
        Value::Object({{"apiVersion", "v1"}, {"kind", "APIGroupList"}, {"groups", groups}}));
  const Value address = Value::Object(
      {{"clientCIDR", "0.0.0.0/0"}, {"serverAddress", FindHeader(inquiry.http.headers, "host")}});
  return JsonResponse(Value::Object({{"kind", "APIVersions"},
                                     {"versions", Value::Array({"v1"})},
                                     {"serverAddressByClientCIDRs", Value::Array({address})}}));
}

}  // namespace

ApiResult<HttpResponse> ServeDiscovery(const Inquiry& inquiry, const schema::Catalog& catalog,
                                       bool with_metrics) {
  const RequestInfo& info = inquiry.info;
  if (info.path == "/version") return JsonResponse(ServerVersion());
  const Directory directory(catalog, with_metrics);
  if (info.path == "/api" || info.path == "/apis") return ServeRoot(inquiry, directory);
  if (directory.Has(info.api_version))
    return JsonResponse(directory.ResourceList(info.api_version));
  const std::vector<std::string>& path = info.target.segments;
  const Value group = path.size() == 2 && path[0] == "apis" ? directory.Group(path[1]) : Value();
  if (group.is_null()) return NoSuchResource();
  return JsonResponse(group.With("apiVersion", "v1").With("kind", "APIGroup"));
}

}  // namespace kstage::apiserver
