#include "engine/configuration.h"

#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "controllers/pod_probe_marker/definition.h"
#include "endpoint/rule_kinds.h"
#include "engine/base_check.h"
#include "engine/controllers.h"
#include "engine/packs.h"
#include "kubelet/kubelet.h"
#include "stage/compiler.h"
#include "value/json.h"

namespace kstage {

namespace embedded_files {
std::string_view ConfigurationForm();
}

namespace {

using Severity = Diagnostic::Severity;
using Kinds = std::initializer_list<std::string_view>;

// These share ~/.kwok/kwok.yaml with the controller's own.
constexpr Kinds kKwokctlKinds{"KwokctlConfiguration", "KwokctlResource", "KwokctlComponent"};

std::vector<std::string_view> KindsWithCrds() {
  std::vector<std::string_view> kinds{"Stage", "ResourceUsage", "ClusterResourceUsage"};
  for (const endpoint::RuleKind& kind : endpoint::kRuleKinds) kinds.push_back(kind.name);
  return kinds;
}

std::vector<std::string_view> OurKinds() {
  std::vector<std::string_view> kinds = KindsWithCrds();
  kinds.emplace_back("KwokConfiguration");
  return kinds;
}

bool IsForNodesOrPods(const stage::StagePtr& stage) {
  return stage->kind == kNode || stage->kind == kPod;
}

bool IsNamesake(const Value& object, const Document& document) {
  return ObjectView(object).name() == document.name();
}

// Placing each takes a pass over its file, which may be a large dump.
constexpr int kMostIgnoredNamed = 20;

class Builder {
 public:
  explicit Builder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void AddDocument(const Document& document) {
    const Cursor root(document, diagnostics_);
    const std::string_view kind = document.kind();
    if (std::ranges::contains(kKwokctlKinds, kind)) return;
    if (kind == "Stage") {
      has_own_stages_ = true;
      AddOwnStage(document);
    } else if (kind == "ResourceUsage" || kind == "ClusterResourceUsage") {
      auto rule = kubelet::UsageRule::Compile(document, diagnostics_);
      if (rule) result_.usage.rules.push_back(*std::move(rule));
    } else if (kind == "CustomResourceDefinition") {
      std::erase_if(result_.crds, [&](const Value& crd) { return IsNamesake(crd, document); });
      result_.crds.push_back(document.value());
    } else if (kind == "KwokConfiguration") {
      const Form form = Form::FromYaml(embedded_files::ConfigurationForm());
      if (form.Check(root, Form::Strangers::kIgnored)) {
        // What is ignored must not pass for a flag of that name.
        Value known;
        for (const Value& key : form.schema()["properties"]["options"]["properties"].keys())
          known = known.With(key.str(), document.value()["options"][key.str()]);
        AddOptions(known);
      }
    } else if (endpoint::FindRuleKind(kind) != nullptr) {
      if (endpoint::CheckRule(document, diagnostics_)) {
        result_.endpoint_rules.push_back(document.value());
      }
    } else if (const auto closest = ClosestWord(kind, OurKinds());
               closest && document.value()["apiVersion"].str().contains("kwok.x-k8s.io")) {
      root["kind"].Error("unknown kind", fmt::format("did you mean \"{}\"?", *closest));
    } else if (ignored_++ < kMostIgnoredNamed) {
      Report(Severity::kWarning,
             fmt::format("{} is ignored, as it does not configure kstage", document.Describe()),
             document.Locate({.path = {"kind"}}));
    }
  }

  // As in KWOK, an empty string leaves the earlier value.
  void AddOptions(const Value& options) {
    for (const auto& [name, value] : options.members()) {
      if (value.is_null() || (value.is_string() && value.str().empty())) continue;
      result_.options = result_.options.With(name, value);
    }
  }

  Configuration Finish(const ConfigurationSources& sources) && {
    ReadKubeletOptions();
    ReadEnabledCrds();
    ReadFeatureGates();
    result_.kubelet.no_nodes = sources.on_real_cluster && !sources.controllers.empty() &&
                               NodeSelectionModes(result_.options) == 0;
    std::vector<stage::StagePtr> own = std::exchange(result_.stages, {});
    AddPacks(sources.packs);
    for (const std::string& name : sources.controllers) AddController(name);
    for (const stage::StagePtr& stage : own) RemoveStage(stage->name);
    result_.stages.append_range(own);
    const bool needs_kubelet = !(sources.without_cluster || result_.kubelet.no_nodes) ||
                               std::ranges::any_of(result_.stages, IsForNodesOrPods);
    if (needs_kubelet && !HasErrors(diagnostics_) && !result_.cluster_stages) WarnIfNothingStarts();
    return std::move(result_);
  }

 private:
  void Report(Severity severity, std::string message, Location location = {}) {
    diagnostics_.push_back({severity, std::move(location), std::move(message)});
  }

  stage::StagePtr Compile(const Document& document) {
    return stage::Compile(document, {.functions = kubelet::TemplateFunctions}, diagnostics_);
  }

  void AddOwnStage(const Document& document) {
    const stage::StagePtr stage = Compile(document);
    if (!stage) return;
    const Cursor root(document, diagnostics_);
    if (!stage->has_selector) {
      root["spec"].Warn("there is no selector, so nothing ever matches",
                        "\"selector: {}\" matches every object");
    }
    const auto [earlier, first] = own_specs_.try_emplace(stage->name, document.value()["spec"]);
    if (!first) {
      if (earlier->second == document.value()["spec"]) return;
      root["metadata"]["name"].Warn("an earlier Stage has this name too, and both will run,");
    }
    result_.stages.push_back(stage);
  }

  void RemoveStage(const std::string& name) {
    std::erase_if(result_.stages,
                  [&](const stage::StagePtr& stage) { return stage->name == name; });
  }

  void AddPacks(const std::vector<std::string>& names) {
    std::vector<const Pack*> packs;
    for (const std::string& name : names) {
      const Result<const Pack*> pack = FindPack(name);
      pack ? packs.push_back(*pack) : Report(Severity::kError, pack.error().message);
    }
    std::set<std::string_view> bases;
    for (const Pack* pack : packs) {
      if (pack->is_base) bases.insert(pack->name);
    }
    if (bases.size() > 1) {
      return Report(Severity::kError,
                    fmt::format("the packs {} are both bases, which start nodes and pods; name "
                                "only one",
                                fmt::join(bases, " and ")));
    }
    if (bases.empty() && !has_own_stages_ && !result_.cluster_stages && !result_.kubelet.no_nodes) {
      packs.insert(packs.begin(), *FindPack("fast"));
    }
    result_.has_base_pack = std::ranges::any_of(packs, &Pack::is_base);
    for (const Pack* pack : packs) {
      const std::string file = fmt::format("<pack {}>", pack->name);
      for (const Document& document :
           Document::Parse(file, std::string(pack->yaml), diagnostics_)) {
        if (document.kind() == "CustomResourceDefinition") {
          AddBuiltInCrd(document);
          continue;
        }
        RemoveStage(std::string(document.name()));
        if (stage::StagePtr stage = Compile(document)) result_.stages.push_back(std::move(stage));
        result_.stages_of_pack[std::string(pack->name)].emplace_back(document.name());
      }
    }
  }

  void AddController(const std::string& name) {
    const Result<const ControllerDefinition*> found = FindController(name);
    if (!found) return Report(Severity::kError, found.error().message);
    if (std::ranges::contains(result_.controllers, *found)) return;
    result_.controllers.push_back(*found);
    const std::string file = fmt::format("<controller {}>", name);
    for (const Document& crd : Document::Parse(file, std::string((*found)->crds), diagnostics_)) {
      AddBuiltInCrd(crd);
    }
  }

  // The user's own goes first.
  void AddBuiltInCrd(const Document& document) {
    const auto is_namesake = [&](const Value& crd) { return IsNamesake(crd, document); };
    if (std::ranges::none_of(result_.crds, is_namesake)) result_.crds.push_back(document.value());
  }

  void WarnIfNothingStarts() {
    std::string warning = WarningOfMissingBase(result_.stages);
    if (!warning.empty()) Report(Severity::kWarning, std::move(warning));
  }

  std::optional<LabelSelector> Selector(std::string_view option) {
    const Value& text = result_.options[option];
    if (text.is_null()) return std::nullopt;
    Result<LabelSelector> selector = LabelSelector::Parse(text.str());
    if (selector) return *std::move(selector);
    Report(Severity::kError,
           fmt::format("{} {}: {}", option, ToJson(text), selector.error().message));
    return std::nullopt;
  }

  std::optional<kubelet::Cidr> CidrOption(std::string_view option) {
    if (!result_.options.has(option)) return std::nullopt;
    const Result<kubelet::Cidr> cidr = kubelet::Cidr::Parse(result_.options[option].str());
    if (cidr) return *cidr;
    Report(Severity::kError, fmt::format("{}: {}", option, cidr.error().message));
    return std::nullopt;
  }

  void ReadKubeletOptions() {
    constexpr int64_t kHighestPort = 65535;
    const Value& options = result_.options;
    kubelet::Options& kubelet = result_.kubelet;
    if (NodeSelectionModes(options) > 1) {
      Report(Severity::kError,
             "choose nodes in one way only: --manage-all-nodes, --manage-single-node, or the "
             "--manage-nodes-with-… selectors");
    }
    kubelet.single_node = options["manageSingleNode"].str();
    kubelet.node_selectors = {Selector("manageNodesWithLabelSelector"),
                              Selector("manageNodesWithAnnotationSelector")};
    kubelet.disregarded = {Selector("disregardStatusWithLabelSelector"),
                           Selector("disregardStatusWithAnnotationSelector")};
    kubelet.cidr = CidrOption("cidr").value_or(kubelet.cidr);
    kubelet.node_cidr = CidrOption("nodeCIDR");
    kubelet.node_ip = options["nodeIP"].str();
    if (!kubelet.node_ip.empty() && !kubelet::ParseIp(kubelet.node_ip)) {
      Report(Severity::kError, fmt::format("nodeIP: \"{}\" is not an IP address", kubelet.node_ip));
    }
    kubelet.node_name = options["nodeName"].str();
    if (options["nodePort"].integer() > kHighestPort)
      Report(Severity::kError, "nodePort is above 65535");
    kubelet.node_port = static_cast<int>(options["nodePort"].integer());
    kubelet.lease_duration = std::chrono::seconds(
        std::min<int64_t>(options["nodeLeaseDurationSeconds"].integer(), INT32_MAX));
    const int64_t workers = options["podPlayStageParallelism"].integer() +
                            options["nodePlayStageParallelism"].integer();
    result_.runtime.write_window =
        static_cast<int>(std::clamp<int64_t>(workers, result_.runtime.write_window, 1024));
  }

  // The flag gives a list of "NAME=true", and a file gives a map, which is what is kept.
  void ReadFeatureGates() {
    Value gates = result_.options["featureGates"];
    for (const Value& item : result_.options["featureGates"].items()) {
      const auto [name, value] =
          std::pair<std::string_view, std::string_view>(absl::StrSplit(item.str(), '='));
      if (value != "true" && value != "false") {
        Report(Severity::kError,
               fmt::format("featureGates: {} is not NAME=true or NAME=false", ToJson(item)));
      }
      gates = gates.With(name, value == "true");
    }
    for (const Value& name : gates.keys()) {
      if (name.str() == probes::kServerlessGate) continue;
      Report(Severity::kError, fmt::format("featureGates: there is no gate {}; the only one is {}",
                                           ToJson(name), probes::kServerlessGate));
    }
    if (gates.is_object()) result_.options = result_.options.With("featureGates", gates);
  }

  void ReadEnabledCrds() {
    std::vector<std::string_view> ignored;
    for (const Value& item : result_.options["enableCRDs"].items()) {
      const std::string_view kind = item.str();
      if (kind == "Stage") {
        result_.cluster_stages = true;
      } else if (kind == "ResourceUsage" || kind == "ClusterResourceUsage") {
        result_.usage.live_kinds.push_back(
            {kubelet::kResourceUsage.api_version, std::string(kind)});
      } else if (const endpoint::RuleKind* rule = endpoint::FindRuleKind(kind)) {
        if (rule->uses_host() && !result_.options["trustClusterRules"].boolean()) {
          ignored.push_back(kind);
        } else {
          result_.live_endpoint_kinds.push_back(rule->ref());
        }
      } else {
        Report(Severity::kError, fmt::format("enableCRDs: there is no CRD \"{}\"; use {}", kind,
                                             fmt::join(KindsWithCrds(), ", ")));
      }
    }
    if (ignored.empty()) return;
    Report(Severity::kWarning, fmt::format("enableCRDs: without --trust-cluster-rules, kstage "
                                           "ignores {}: whoever can write those can use this host",
                                           fmt::join(ignored, ", ")));
  }

  Diagnostics& diagnostics_;
  Configuration result_;
  bool has_own_stages_ = false;
  int ignored_ = 0;
  std::map<std::string, Value> own_specs_;
};

}  // namespace

bool IsConfiguration(const Document& document) {
  const std::string_view api_version = document.value()["apiVersion"].str();
  return api_version.starts_with("kwok.x-k8s.io/") ||
         api_version.starts_with("config.kwok.x-k8s.io/") ||
         (api_version.empty() && std::ranges::contains(OurKinds(), document.kind()));
}

Configuration Configure(const ConfigurationSources& sources, Diagnostics& diagnostics) {
  Builder builder(diagnostics);
  for (const Document& document : sources.documents) builder.AddDocument(document);
  builder.AddOptions(sources.flags);
  return std::move(builder).Finish(sources);
}

int NodeSelectionModes(const Value& options) {
  return static_cast<int>(std::ranges::count(
      std::array{options["manageAllNodes"].boolean(), options.has("manageSingleNode"),
                 options.has("manageNodesWithLabelSelector") ||
                     options.has("manageNodesWithAnnotationSelector")},
      true));
}

bool StagesNodesOrPods(const Configuration& configuration) {
  const auto needs_nodes = [](const stage::StagePtr& stage) { return stage->type != nullptr; };
  return configuration.cluster_stages || std::ranges::any_of(configuration.stages, needs_nodes);
}

}  // namespace kstage
