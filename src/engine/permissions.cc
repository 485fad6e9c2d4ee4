#include "engine/permissions.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "engine/crds.h"
#include "kubelet/usage_sampler.h"
#include "schema/catalog.h"
#include "stage/compiler.h"
#include "value/yaml.h"

namespace kstage {
namespace {

using Verbs = std::initializer_list<std::string_view>;
using Action = stage::Step::Action;

// After a conflict or a lost reply, the writer gets the object.
constexpr Verbs kRead{"get", "list", "watch"};

// A field of the object that a template's document yields, as written: the least indented one.
std::string TopField(std::string_view document, std::string_view key) {
  const RE2 pattern(
      fmt::format(R"re((?m)(^ *|[{{,] *)"?{}"?: *["']?(\{{\{{.*?\}}\}}|[\w./-]+))re", key));
  std::string best, before, value;
  size_t least = SIZE_MAX;
  while (RE2::FindAndConsume(&document, pattern, &before, &value)) {
    const size_t depth =
        before.find_first_not_of(' ') == std::string::npos ? before.size() : SIZE_MAX - 1;
    if (depth < least) best = value;
    least = std::min(least, depth);
  }
  return best;
}

std::string_view TextAt(const Value& root, const FieldPath& path) {
  const Value* value = &root;
  for (const auto& part : path) {
    const auto* key = std::get_if<std::string>(&part);
    value = key != nullptr ? &(*value)[*key] : &value->at(std::get<size_t>(part));
  }
  return value->str();
}

class Deriver {
 public:
  Deriver(const Configuration& configuration, Diagnostics& diagnostics)
      : diagnostics_(diagnostics) {
    // One that is not valid is the API server's to refuse.
    for (const std::vector<Value>& crds : {Crds(), configuration.crds}) {
      for (const Value& crd : crds) std::ignore = catalog_.AddCrd(crd);
    }
  }

  void AddStage(const stage::Stage& stage) {
    if (!stage.has_selector) return;
    Read(stage.kind);
    // A lasting failure is an Event too.
    Grant({"v1", "Event"}, "", {"create", "patch"});
    if (stage.kind == kPod) Read(kNode);
    for (const stage::Entry& entry : stage.entries) Read(entry.kind);
    for (const stage::Step& step : stage.steps) AddStep(stage, step);
  }

  void Read(const KindRef& kind) {
    if (kind == kubelet::kPodMetrics || kind == kubelet::kNodeMetrics ||
        kind == kubelet::kMetricValue) {
      Read(kNode);
      Read(kPod);
    }
    if (kind != kubelet::kMetricValue) Grant(kind, "", kRead);
  }

  void Grant(const KindRef& kind, const std::string& subresource, Verbs verbs) {
    const std::string resource = Plural(kind) + (subresource.empty() ? "" : "/" + subresource);
    verbs_[{std::string(GroupOf(kind.api_version)), resource}].insert(verbs);
  }

  void Warn(std::string message, Location location = {}) {
    diagnostics_.push_back(
        {Diagnostic::Severity::kWarning, std::move(location), std::move(message)});
  }

  std::vector<Value> Rules() const {
    std::vector<Value> rules;
    rules.reserve(verbs_.size());
    for (const auto& [resource, verbs] : verbs_) {
      rules.push_back(Rule(resource.first, resource.second, {verbs.begin(), verbs.end()}));
    }
    if (!users_.empty()) {
      rules.push_back(Rule("", "users", {"impersonate"}).With("resourceNames", ListOf(users_)));
    }
    for (const std::string& account : accounts_) {
      rules.push_back(Rule("", "serviceaccounts", {"impersonate"})
                          .With("resourceNames", Value::Array({account})));
    }
    return rules;
  }

  static Value Rule(std::string_view group, std::string_view resource,
                    const std::vector<Value>& verbs) {
    return Value::Object({{"apiGroups", Value::Array({group})},
                          {"resources", Value::Array({resource})},
                          {"verbs", Value::Array(verbs)}});
  }

 private:
  static Value ListOf(const std::set<std::string>& names) {
    return Value::Array(std::vector<Value>(names.begin(), names.end()));
  }

  void AddStep(const stage::Stage& stage, const stage::Step& step) {
    if (step.impersonate.starts_with("system:serviceaccount:")) {
      accounts_.insert(step.impersonate.substr(step.impersonate.rfind(':') + 1));
    } else if (!step.impersonate.empty()) {
      users_.insert(step.impersonate);
    } else if (step.action == Action::kApply) {
      AddApply(stage, step);
    } else if (step.action != Action::kEvent) {
      Grant(stage.kind, step.subresource, {step.action == Action::kDelete ? "delete" : "patch"});
    }
  }

  void AddApply(const stage::Stage& stage, const stage::Step& step) {
    const std::string_view text = TextAt(stage.document.value(), step.path);
    for (const std::string_view document : absl::StrSplit(text, "---")) {
      const KindRef kind{TopField(document, "apiVersion"), TopField(document, "kind")};
      if (kind.kind.empty() && !TopField(text, "kind").empty()) continue;
      if (!kind.kind.empty() && !kind.ToString().contains("{{")) {
        Grant(kind, "", {"get"});
        Grant(kind, step.subresource,
              step.subresource.empty() ? Verbs{"create", "patch"} : Verbs{"patch"});
        continue;
      }
      Grant(stage.kind, step.subresource, {"patch"});
      for (const stage::Entry& entry : stage.entries)
        Grant(entry.kind, step.subresource, {"patch"});
      if (kind.kind.contains(".kind")) continue;
      Warn(fmt::format("Stage \"{}\" computes the kind that it applies; it is only granted the "
                       "kinds that it reads",
                       stage.name),
           stage.document.Locate({.path = step.path}));
    }
  }

  std::string Plural(const KindRef& kind) {
    if (const Resource* known = catalog_.FindResource(kind)) return known->plural;
    if (kind == kubelet::kPodMetrics) return "pods";
    if (kind == kubelet::kNodeMetrics) return "nodes";
    const std::string guess = schema::GuessPlural(kind.kind);
    if (guessed_.insert(kind).second) {
      Warn(fmt::format("the resource of {} is taken to be \"{}\"; give its CRD with -c to be sure",
                       kind.ToString(), guess));
    }
    return guess;
  }

  Diagnostics& diagnostics_;
  schema::Catalog catalog_ = schema::Catalog::Builtin();
  std::map<std::pair<std::string, std::string>, std::set<std::string_view>> verbs_;
  std::set<std::string> users_;
  std::set<std::string> accounts_;
  std::set<KindRef> guessed_;
};

}  // namespace

Permissions PermissionsFor(const Configuration& configuration, Diagnostics& diagnostics) {
  Deriver deriver(configuration, diagnostics);
  for (const stage::StagePtr& stage : configuration.stages) deriver.AddStage(*stage);
  for (const KindRef& kind : configuration.usage.live_kinds) deriver.Read(kind);
  for (const KindRef& kind : configuration.live_endpoint_kinds) deriver.Read(kind);
  if (std::ranges::contains(configuration.live_endpoint_kinds, "Metric", &KindRef::kind) ||
      std::ranges::contains(configuration.endpoint_rules, Value("Metric"),
                            [](const Value& rule) { return rule["kind"]; })) {
    deriver.Read(kNode);
    deriver.Read(kPod);
  }
  if (configuration.cluster_stages) {
    deriver.Read(stage::kStageKind);
    deriver.Grant(stage::kStageKind, "status", {"patch"});
    deriver.Grant({"apiextensions.k8s.io/v1", "CustomResourceDefinition"}, "", {"get"});
    deriver.Warn(
        "the rights for Stages in the cluster cannot be told; name their files with -c or --pack "
        "too");
  }
  std::vector<Value> rules = deriver.Rules();
  for (const ControllerDefinition* controller : configuration.controllers) {
    rules.append_range(ParseYaml(controller->rules).value().items());
  }
  const bool uses_leases =
      configuration.kubelet.lease_duration > 0s || !configuration.controllers.empty();
  std::vector<Value> verbs{"create", "get", "list", "patch", "watch"};
  // Under OwnerReferencesPermissionEnforcement, only who may delete a Lease may change its owner.
  if (configuration.kubelet.lease_duration > 0s) verbs.insert(verbs.begin() + 1, "delete");
  const Value leases = Deriver::Rule("coordination.k8s.io", "leases", verbs);
  return {Value::Array(rules), uses_leases ? Value::Array({leases}) : Value::Array()};
}

}  // namespace kstage
