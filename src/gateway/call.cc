#include "gateway/call.h"

#include <utility>

#include "gateway/bodies.h"
#include "kube/object.h"

namespace kstage::gateway {
namespace {

bool IsWriteVerb(std::string_view verb) {
  return verb == "create" || verb == "update" || verb == "patch" || verb.starts_with("delete");
}

std::string ResourceOf(const apiserver::RequestInfo& info) {
  if (!info.is_resource()) return info.is_health_check() ? "health" : "discovery";
  const std::string_view group = GroupOf(info.api_version);
  return fmt::format("{}{}{}{}{}", info.resource, group.empty() ? "" : ".", group,
                     info.subresource.empty() ? "" : "/", info.subresource);
}

}  // namespace

std::vector<Effect> PossibleEffects(std::string_view verb, bool names_version) {
  using enum Effect;
  if (verb == kEventVerb) return {kLateEvents, kWatchEnds, kWatchExpires};
  std::vector effects{kTooManyRequests, kServerError, kUnavailable, kLateRequest};
  if (verb == "watch") {
    effects.append_range(PossibleEffects(kEventVerb, false));
    return effects;
  }
  effects.push_back(kLateReply);
  if (IsWriteVerb(verb)) effects.insert(effects.end(), {kLostReply, kCrashBefore, kCrashAfter});
  if (names_version && (verb == "update" || verb == "patch" || verb == "delete"))
    effects.push_back(kConflict);
  return effects;
}

bool Call::writes() const {
  const std::string_view group = GroupOf(info.api_version);
  return info.is_resource() && IsWriteVerb(info.verb) && info.target.First("dryRun").empty() &&
         body["dryRun"].empty() && group != "authorization.k8s.io" &&
         group != "authentication.k8s.io" && info.subresource != "proxy";
}

bool Call::names_version() const {
  return !body[info.verb == "delete" ? "preconditions" : "metadata"]["resourceVersion"]
              .str()
              .empty();
}

std::vector<Effect> Call::possible_effects() const {
  return PossibleEffects(writes() || at.verb == "watch" ? at.verb : "get", names_version());
}

Call SteadyNames::Describe(std::string program, apiserver::RequestInfo info,
                           const HttpRequest& request) {
  Call call{.info = std::move(info), .body = ReadBody(request.body, EncodingOf(request.headers))};
  const apiserver::RequestInfo& asked = call.info;
  call.at = {std::move(program), asked.verb, ResourceOf(asked)};
  const std::string_view ns = asked.in_namespace ? std::string_view(asked.ns) : "";
  if (!asked.is_resource()) {
    call.at.name = asked.path;
  } else if (asked.verb == "create" && asked.name.empty()) {
    call.at.name = Of(Value::Object({{"metadata", call.body["metadata"]}})
                          .WithPath({"metadata", "namespace"}, ns),
                      asked.resource);
  } else {
    call.at.name = Of(ns, asked.name.empty() ? asked.selected_name : asked.name, asked.resource);
  }
  return call;
}

std::string SteadyNames::Of(const Value& object, std::string_view resource) {
  const ObjectView view(object);
  const std::string_view prefix = object["metadata"]["generateName"].str();
  if (prefix.empty()) return Of(view.ns(), view.name(), resource);
  const std::string steady = fmt::format("{}*", prefix);
  if (!view.name().empty()) prefixes_.try_emplace(std::string(view.name()), steady);
  return Of(view.ns(), steady, resource);
}

std::string SteadyNames::Of(std::string_view ns, std::string_view name,
                            std::string_view resource) const {
  std::string steady(name);
  if (const auto generated = prefixes_.find(name); generated != prefixes_.end()) {
    steady = generated->second;
  } else if (resource == "events" && name.contains('.')) {
    // Clients end an Event's name with the time.
    steady = fmt::format("{}.*", name.substr(0, name.rfind('.')));
  }
  return ns.empty() ? steady : fmt::format("{}/{}", ns, steady);
}

}  // namespace kstage::gateway
