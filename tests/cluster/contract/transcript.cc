#include "transcript.h"

#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "kube/object.h"
#include "protobuf_cluster.h"
#include "real/answers.h"
#include "real/in_process_server.h"
#include "real/protobuf.h"
#include "real/real_cluster.h"

namespace kstage::testing {
namespace {

using Verb = Request::Verb;

Value Failure(const ApiError& error) {
  return Value::Object({{"code", error.code}, {"reason", error.reason}});
}

// What admission plug-ins add that the embedded cluster leaves out unless it is served.
bool IsLeftOut(const Value& item) {
  return item == "kubernetes.io/pv-protection" || item == "kubernetes.io/pvc-protection" ||
         (item["key"] == "node.kubernetes.io/not-ready" && item["effect"] == "NoSchedule");
}

Value WithoutLeftOut(const Value& value) {
  std::vector<Value> items;
  for (const Value& item : value.items()) {
    if (!IsLeftOut(item)) items.push_back(WithoutLeftOut(item));
  }
  if (value.is_array()) return Value::Array(items);
  Value object = value;
  for (const auto& [key, member] : value.members()) {
    const Value kept = WithoutLeftOut(member);
    object = kept.is_array() && kept.empty() && !member.empty() ? object.Without(key)
                                                                : object.With(key, kept);
  }
  return object;
}

Value Named(const Request& request, const Value& body) {
  Value object = body;
  if (!object.has("kind")) {
    object = object.With("apiVersion", request.resource->api_version)
                 .With("kind", request.resource->kind);
  }
  return request.name.empty() ? object : object.WithPath({"metadata", "name"}, request.name);
}

void ExpectSameEntries(const Transcript& real, const Transcript& ours, const char* which,
                       Value (*expected)(const Value&)) {
  SCOPED_TRACE(which);
  EXPECT_EQ(real.entries().size(), ours.entries().size());
  for (size_t i = 0; i < std::min(real.entries().size(), ours.entries().size()); ++i) {
    const auto& [at, answer] = real.entries()[i];
    const std::string difference = Differences(expected(answer), ours.entries()[i].answer);
    if (!difference.empty()) ADD_FAILURE_AT(at.file_name(), at.line()) << difference;
  }
}

template <typename Client>
void ExpectSameWhenServed(const Transcript& real, const std::string& ns,
                          const std::function<void(Transcript&)>& script, const char* which,
                          Value (*expected)(const Value&)) {
  EventLoop loop;
  InProcessServer server(loop);
  server.AddNamespace(ns);
  Client client(loop, server.ConfigFor());
  Transcript served(loop, client, ns);
  script(served);
  ExpectSameEntries(real, served, which, expected);
}

RealCluster& Real() {
  // Other controllers would write to the objects of a test between its requests.
  static RealCluster real({.controller_manager = true,
                           .extra_flags = {{PlaneComponent::kControllerManager,
                                            {"--controllers=garbage-collector-controller,namespace-"
                                             "controller,serviceaccount-controller"}}}});
  return real;
}

}  // namespace

Transcript::Transcript(Executor& executor, Cluster& cluster, std::string ns)
    : executor_(executor), cluster_(cluster), ns_(std::move(ns)) {
  for (const auto& [kind, info] : schema::Catalog::Builtin().kinds()) {
    resources_[kind] = std::make_shared<Resource>(info.resource);
  }
}

Request Transcript::RequestFor(Verb verb, const Target& target, const Body& body) {
  std::vector<std::string> words = absl::StrSplit(target.text, ' ');
  words.resize(3);
  const std::pair<std::string, std::string> name = absl::StrSplit(words[2], '/');
  const ResourcePtr& resource = resources_.at({words[0], words[1]});
  return {.verb = verb,
          .resource = resource,
          .ns = resource->namespaced ? ns_ : "",
          .name = name.first,
          .subresource = name.second,
          .body = body.value};
}

ApiResult<Value> Transcript::Send(const Request& request) {
  return testing::Await<ApiResult<Value>>(
      executor_, [&](const auto& reply) { cluster_.Send(request, reply); });
}

Value Transcript::Record(const Target& target, const Request& request) {
  const ApiResult<Value> answer = Send(request);
  entries_.push_back({target.at, answer ? Comparable(*answer) : Failure(answer.error())});
  return answer.value_or(Value());
}

Value Transcript::Comparable(const Value& object) {
  const ObjectView view(object);
  if (view.resource_version().is_null()) return Scrub(object);
  const Value last =
      std::exchange(versions_[std::string(view.uid().str())], view.resource_version());
  Value metadata =
      view.metadata().With("resourceVersion", last == view.resource_version() ? "same" : "new");
  if (metadata.has("generateName")) metadata = metadata.With("name", view.name().size());
  return Scrub(object.With("metadata", metadata));
}

Value Transcript::Create(const Target& target, const Body& body) {
  Request request = RequestFor(Verb::kCreate, target);
  request.body = Named(request, body.value);
  if (request.subresource.empty()) request.name.clear();
  return Record(target, request);
}

Value Transcript::Get(const Target& target) {
  return Record(target, RequestFor(Verb::kGet, target));
}

Value Transcript::Update(const Target& target, const Body& body) {
  return Record(target, RequestFor(Verb::kUpdate, target, body));
}

Value Transcript::Patch(const Target& target, PatchType type, const Body& patch) {
  Request request = RequestFor(Verb::kPatch, target, patch);
  request.patch_type = type;
  return Record(target, request);
}

Value Transcript::Merge(const Target& target, const Body& patch) {
  return Patch(target, PatchType::kMerge, patch);
}

Value Transcript::Strategic(const Target& target, const Body& patch) {
  return Patch(target, PatchType::kStrategic, patch);
}

Value Transcript::JsonPatch(const Target& target, const Body& patch) {
  return Patch(target, PatchType::kJson, patch);
}

Value Transcript::Apply(const Target& target, const char* manager, const Body& config, bool force) {
  Request request = RequestFor(Verb::kPatch, target);
  request.body = Named(request, config.value);
  request.patch_type = PatchType::kApply;
  request.field_manager = manager;
  request.force = force;
  return Record(target, request);
}

Value Transcript::Delete(const Target& target, const Body& options) {
  return Record(target, RequestFor(Verb::kDelete, target, options));
}

std::string Transcript::List(const Target& kind, Query query, int limit) {
  const Request request = RequestFor(Verb::kGet, kind);
  query.resource = request.resource;
  query.ns = request.ns;
  for (std::string token;;) {
    const auto page = testing::Await<ApiResult<Page>>(
        executor_, [&](const auto& reply) { cluster_.List(query, limit, token, reply); });
    if (!page) {
      entries_.push_back({kind.at, Failure(page.error())});
      return "";
    }
    Value names = Value::Array();
    for (const Value& item : page->items) names = names.Appended(ObjectView(item).Describe());
    entries_.push_back({kind.at, names});
    token = page->continue_token;
    if (token.empty()) return page->resource_version;
  }
}

void Transcript::Watch(const Target& kind, Query query, const std::string& version, size_t count) {
  const Request request = RequestFor(Verb::kGet, kind);
  query.resource = request.resource;
  query.ns = request.ns;
  const size_t wanted = entries_.size() + count;
  const auto watch = cluster_.StartWatch(
      query, version,
      [&](const WatchEvent& event) {
        if (event.type == WatchEvent::Type::kBookmark || entries_.size() == wanted) return;
        entries_.push_back(
            {kind.at, Comparable(event.object).With("event", static_cast<int>(event.type))});
      },
      [&](const ApiResult<void>& end) {
        if (!end) entries_.push_back({kind.at, Failure(end.error())});
      });
  Poll([&] { return entries_.size() >= wanted; });
}

std::vector<Resource> Transcript::ResourcesOf(const std::string& api_version) {
  return Must(testing::Await<ApiResult<std::vector<Resource>>>(
      executor_, [&](const auto& reply) { cluster_.Discover(api_version, reply); }));
}

void Transcript::AwaitServed(const std::string& api_version, bool served) {
  Poll([&] { return ResourcesOf(api_version).empty() != served; });
}

void Transcript::Discover(const Target& api_version) {
  Value kinds = Value::Object();
  for (const Resource& r : ResourcesOf(api_version.text)) {
    if (!r.watchable) continue;
    std::string facts =
        fmt::format("{} {} {} {}", r.plural, r.namespaced, r.has_status, r.has_scale);
    for (const std::string& name : r.short_names) facts += " " + name;
    kinds = kinds.With(r.kind, facts);
  }
  entries_.push_back({api_version.at, kinds});
}

void Transcript::Poll(const std::function<bool()>& done) {
  const Time deadline = executor_.Now() + kPatience;
  while (!done()) {
    if (executor_.Now() > deadline) throw std::runtime_error("the cluster did not get there");
    executor_.RunFor(20ms);
  }
}

void Transcript::Await(const Target& target, const std::function<bool(const Value&)>& condition) {
  SCOPED_TRACE(target.text);
  const Request get = RequestFor(Verb::kGet, target);
  Poll([&] { return condition(Send(get).value_or(Value())); });
}

void Transcript::AwaitAdmitted(const Target& target, const Body& body) {
  Request create = RequestFor(Verb::kCreate, target);
  create.body = Named(create, body.value);
  create.name.clear();
  Poll([&] { return Send(create).has_value(); });
}

void Transcript::Define(const Body& crd) {
  schema::Catalog catalog;
  Must(catalog.AddCrd(crd.value));
  const Value& spec = crd.value["spec"];
  const std::string target = fmt::format("apiextensions.k8s.io/v1 CustomResourceDefinition {}.{}",
                                         spec["names"]["plural"].str(), spec["group"].str());
  Request create = RequestFor(Verb::kCreate, target);
  create.body = Named(create, crd.value);
  create.name.clear();
  Must(Send(create));
  for (const auto& [kind, info] : catalog.kinds()) {
    resources_[kind] = std::make_shared<Resource>(info.resource);
    AwaitServed(kind.api_version, true);
  }
  Get(target);
}

void ExpectSameAnswers(const std::function<void(Transcript&)>& script) {
  Transcript real(Real().executor(), Real().cluster(), Real().NewNamespace());

  VirtualExecutor executor;
  EmbeddedCluster cluster(executor);
  const auto client = cluster.Connect();
  Must(cluster.Load(
      Yaml("{apiVersion: v1, kind: Namespace}").WithPath({"metadata", "name"}, real.ns())));
  Transcript embedded(executor, *client, real.ns());

  const std::string ns = real.ns();
  script(real);
  ASSERT_FALSE(real.entries().empty());
  script(embedded);
  ExpectSameEntries(real, embedded, "embedded", WithoutLeftOut);
  ExpectSameWhenServed<RemoteCluster>(real, ns, script, "served, in JSON",
                                      [](const Value& answer) { return answer; });
  ExpectSameWhenServed<ProtobufCluster>(real, ns, script, "served, in protobuf", AsProtobufHasIt);
}

}  // namespace kstage::testing
