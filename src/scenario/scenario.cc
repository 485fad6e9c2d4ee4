#include "scenario/scenario.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "cluster/client/crd.h"
#include "engine/controllers.h"
#include "engine/crds.h"
#include "engine/document_loader.h"
#include "engine/packs.h"
#include "kubelet/kubelet.h"
#include "scenario/manifest_check.h"
#include "scenario/scenario_files.h"
#include "stage/compiler.h"

namespace kstage {

namespace embedded_files {
std::string_view ScenarioForm();
}

namespace {

using Step = Scenario::Step;
using Action = Step::Action;

bool IsIdentifier(std::string_view name) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, fits);
}

// A document without text gives its places as field paths, such as "spec.steps[0]".
FieldPath Extended(FieldPath path, std::string_view tail) {
  for (const std::string_view part :
       absl::StrSplit(tail, absl::ByAnyChar(".[]"), absl::SkipEmpty())) {
    if (size_t index = 0; absl::SimpleAtoi(part, &index)) {
      path.emplace_back(index);
    } else {
      path.emplace_back(std::string(part));
    }
  }
  return path;
}

// Reports what is wrong with a manifest, as far as that is known without a cluster.
void CheckManifest(const Document& manifest, Diagnostics& diagnostics) {
  const Cursor root(manifest, diagnostics);
  const KindRef kind = KindRef::Of(manifest.value());
  if (kind.api_version.empty() || kind.kind.empty()) {
    return root.Error("a manifest needs an apiVersion and a kind");
  }
  if (manifest.name().empty() && root["metadata"]["generateName"].text().empty()) {
    return root.Error("a manifest needs a metadata.name");
  }
  if (kind == stage::kStageKind) {
    stage::Compile(manifest, {.functions = kubelet::TemplateFunctions}, diagnostics);
  } else if (kind == kubelet::kResourceUsage || kind == kubelet::kClusterResourceUsage) {
    kubelet::UsageRule::Compile(manifest, diagnostics);
  } else if (IsConfiguration(manifest)) {
    root["kind"].Error("only Stages and usage rules of kwok.x-k8s.io/v1alpha1 can be applied");
  } else {
    WarnOfMisspellings(root, schema::Catalog::Builtin());
  }
}

// No Stage has such a name.
std::string ControllerPart(const ControllerDefinition& controller) {
  return fmt::format("controller/{}", controller.name);
}

class ScenarioReader {
 public:
  ScenarioReader(const Document& document, std::span<const KindRef> served,
                 Diagnostics& diagnostics)
      : scenario_{.document = document},
        served_(served),
        diagnostics_(diagnostics),
        spec_(Cursor(document, diagnostics)["spec"]) {}

  Scenario Read(const ConfigurationSources& shared) && {
    const std::vector<Cursor> steps = spec_["steps"].items();
    scenario_.steps.resize(steps.size());
    // Manifests come first, as they bring kinds and Stages that any step may name.
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i]["apply"].present()) ReadApply(steps[i]["apply"], scenario_.steps[i]);
    }
    ReadConfiguration(shared);
    for (const Cursor& program : spec_["programs"].items()) ReadProgram(program);
    for (size_t i = 0; i < steps.size(); ++i) ReadStep(steps[i], scenario_.steps[i]);
    if (std::ranges::none_of(steps, [](auto& step) {
          return step.value().has("expect") || step.value().has("run");
        })) {
      spec_["steps"].ErrorAtKey("no step is an expect, so nothing is checked,");
    }
    ReadRulesFromCluster();
    return std::move(scenario_);
  }

 private:
  // Problems that have no place of their own get that of `at`.
  void Adopt(Diagnostics found, const Cursor& at) {
    for (Diagnostic& diagnostic : found) {
      if (diagnostic.location.line == 0) {
        diagnostic.location = scenario_.document.Locate({.path = at.path()});
      }
      diagnostics_.push_back(std::move(diagnostic));
    }
  }

  std::vector<Document> Load(const Cursor& at) {
    const std::filesystem::path folder =
        std::filesystem::path(scenario_.document.file_name()).parent_path();
    const std::string path = (folder / at.text()).lexically_normal();
    Diagnostics found;
    std::vector<Document> documents;
    if (!at.text().empty() && path != "-") documents = LoadDocuments({&path, 1}, found);
    std::erase_if(documents, IsScenario);
    if (documents.empty() && found.empty()) {
      at.Error(fmt::format("there is no object in \"{}\"", at.text()));
    }
    Adopt(std::move(found), at);
    return documents;
  }

  void ReadConfiguration(ConfigurationSources sources) {
    for (const Cursor& path : spec_["config"].items()) sources.documents.append_range(Load(path));
    for (const Cursor& name : spec_["packs"].items()) {
      const Result<const Pack*> pack = FindPack(name.text());
      if (pack) {
        sources.packs.push_back(name.text());
      } else {
        name.Error(pack.error().message + ",");
      }
    }
    for (const Cursor& name : spec_["controllers"].items()) {
      const Result<const ControllerDefinition*> found = FindController(name.text());
      if (found) {
        sources.controllers.push_back(name.text());
      } else {
        name.Error(found.error().message + ",");
      }
    }
    Diagnostics found;
    scenario_.configuration = Configure(sources, found);
    // What is said of the whole configuration, such as that it makes no node Ready, needs nodes.
    std::erase_if(found, [&](const Diagnostic& diagnostic) {
      return diagnostic.severity == Diagnostic::Severity::kWarning &&
             diagnostic.location.file.empty() && !applied_.contains({"v1", "Node"});
    });
    Adopt(std::move(found), spec_);
    NoteParts(scenario_.configuration);
  }

  void NoteParts(const Configuration& configuration) {
    for (const Value& crd : configuration.crds) kinds_.insert_range(KindsOfCrd(crd));
    for (const stage::StagePtr& stage : configuration.stages) {
      parts_[stage->name] = {stage->name};
      scenario_.kinds.insert(stage->kind);
      for (const stage::Entry& entry : stage->entries) scenario_.kinds.insert(entry.kind);
    }
    kinds_.insert_range(scenario_.kinds);
    // A controller keeps its name when a pack has the same, as that pack plays its surroundings.
    for (const auto& [pack, stages] : configuration.stages_of_pack) parts_[pack] = stages;
    for (const ControllerDefinition* controller : configuration.controllers) {
      parts_[std::string(controller->name)] = {ControllerPart(*controller)};
    }
  }

  void ReadProgram(const Cursor& at) {
    const UserCommand& program =
        scenario_.programs.emplace_back(UserCommand::Read(at, scenario_.document.file_name()));
    if (program.name.empty()) at["name"].Error("a program needs a name");
    if (!parts_.try_emplace(program.name, std::vector{"program/" + program.name}).second)
      at["name"].Error(
          fmt::format("another program, controller, pack or Stage is named \"{}\"", program.name));
  }

  // Stages and rules that steps apply reach the engine as they would in use: through the cluster.
  void ReadRulesFromCluster() {
    Configuration& configuration = scenario_.configuration;
    std::vector<KindRef>& live = configuration.usage.live_kinds;
    for (const KindRef& kind : applied_) {
      configuration.cluster_stages |= kind == stage::kStageKind;
      const bool is_rule =
          kind == kubelet::kResourceUsage || kind == kubelet::kClusterResourceUsage;
      if (is_rule && !std::ranges::contains(live, kind)) live.push_back(kind);
    }
    configuration.trust_cluster_stages = true;
    if (configuration.cluster_stages) scenario_.kinds.insert(stage::kStageKind);
    scenario_.kinds.insert_range(live);
    for (const Value& crd : Crds()) {
      const auto is_namesake = [&](const Value& other) {
        return ObjectView(other).name() == ObjectView(crd).name();
      };
      if (scenario_.kinds.contains(KindsOfCrd(crd)[0]) &&
          std::ranges::none_of(configuration.crds, is_namesake)) {
        configuration.crds.push_back(crd);
      }
    }
  }

  void ReadApply(const Cursor& at, Step& step) {
    if (at["file"].present() == !at["objects"].value().empty()) {
      return at.ErrorAtKey(R"(an apply needs either "file" or "objects")");
    }
    const auto documents = at["file"].present() ? Load(at["file"]) : std::vector<Document>();
    for (const Document& manifest : documents) {
      CheckManifest(manifest, diagnostics_);
      step.origins.push_back({manifest.value(), manifest});
    }
    for (const Cursor& object : at["objects"].items()) {
      Diagnostics found;
      CheckManifest(Document(object.value()), found);
      step.origins.push_back({object.value(), scenario_.document, object.path()});
      for (Diagnostic& diagnostic : found)
        diagnostic.location = step.origins.back().Locate(diagnostic.location.file);
      diagnostics_.append_range(found);
    }
    for (const Step::Origin& origin : step.origins) {
      step.manifests.push_back(origin.manifest);
      NoteManifest(origin.manifest);
    }
    std::ranges::stable_partition(step.manifests, [](const Value& manifest) {
      return manifest["kind"] == "Namespace" || manifest["kind"] == "CustomResourceDefinition";
    });
  }

  void NoteManifest(const Value& manifest) {
    const KindRef kind = KindRef::Of(manifest);
    applied_.insert(kind);
    scenario_.kinds.insert(kind);
    if (kind.kind == "CustomResourceDefinition") kinds_.insert_range(KindsOfCrd(manifest));
  }

  void ReadStep(const Cursor& at, Step& step) {
    if (at.value().size() > 1 || at.value().empty()) {
      return at.Error(
          "a step needs exactly one of apply, patch, delete, drain, wait, expect, remember, "
          "run, stop and start",
          "start each step with \"- \"");
    }
    const std::string_view verb = at.value().keys()[0].str();
    const Cursor body = at[verb];
    if (!body.present()) return body.ErrorAtKey(fmt::format("\"{}\" has no value", verb));
    // A field that is left empty would silently widen what the step means.
    for (const auto& [field, value] : body.value().members()) {
      const bool blank = value.is_string() && value.str().empty();
      if (!value.is_null() && (!blank || field == "cel" || field == "file")) continue;
      body[field].ErrorAtKey(fmt::format("\"{}\" has no value", field));
    }
    if (verb == "apply") {
      step.action = Action::kApply;
    } else if (verb == "patch") {
      ReadPatch(body, step);
    } else if (verb == "delete") {
      step = {.action = Action::kDelete, .objects = ReadQuery(body)};
    } else if (verb == "drain") {
      ReadDrain(body, step);
    } else if (verb == "wait") {
      step = {.action = Action::kWait, .wait = ReadDuration(body).value_or(0s)};
    } else if (verb == "expect") {
      step = {.action = Action::kExpect, .objects = ReadQuery(body)};
      environment_.variables[0].type = step.objects.type();
      step.expectation = ReadExpectation(body, step.objects, environment_);
    } else if (verb == "remember") {
      ReadRemember(body, step);
    } else if (verb == "run") {
      step = {.action = Action::kRun,
              .command = UserCommand::Read(body, scenario_.document.file_name())};
    } else if (verb == "stop" || verb == "start") {
      ReadSwitch(body, verb == "stop" ? Action::kStop : Action::kStart, step);
    }
  }

  void ReadPatch(const Cursor& at, Step& step) {
    step = {.action = Action::kPatch, .objects = ReadQuery(at)};
    step.subresource = at["subresource"].text();
    int given = 0;
    for (const auto& [field, type] :
         {std::pair("merge", PatchType::kMerge), std::pair("strategic", PatchType::kStrategic),
          std::pair("json", PatchType::kJson)}) {
      if (!at[field].present()) continue;
      ++given;
      step.patch = at[field].value();
      step.patch_type = type;
    }
    if (given != 1) at.ErrorAtKey("a patch needs exactly one of merge, strategic and json");
  }

  void ReadDrain(const Cursor& at, Step& step) {
    step = {.action = Action::kDrain, .objects = ReadQuery(at, kNode)};
    scenario_.kinds.insert(kPod);
    if (!at["name"].present() && !at["selector"].present())
      at.ErrorAtKey("a drain needs a name or a selector");
    if (at["wait"].value() != false) {
      step.within = ReadDuration(at["within"]).value_or(10min);
    } else if (at["within"].present()) {
      at["within"].ErrorAtKey(R"("within" cannot go with "wait: false")");
    }
  }

  void ReadRemember(const Cursor& at, Step& step) {
    step = {.action = Action::kRemember, .objects = ReadQuery(at)};
    if (!IsIdentifier(at["as"].text())) {
      at["as"].Error("CEL cannot name this", "use letters, digits and underscores");
    }
    const std::string name = "saved." + at["as"].text();
    for (cel::Variable& earlier : environment_.variables) {
      if (earlier.name == name) earlier.name.clear();
    }
    environment_.variables.push_back({.name = name, .type = step.objects.type()});
  }

  void ReadSwitch(const Cursor& at, Action action, Step& step) {
    step.action = action;
    const auto part = parts_.find(at.text());
    if (part == parts_.end()) {
      std::vector<std::string_view> names;
      names.reserve(parts_.size());
      for (const auto& [name, stages] : parts_) names.push_back(name);
      return at.Error(fmt::format("no {}controller, pack or Stage \"{}\" is loaded",
                                  scenario_.programs.empty() ? "" : "program, ", at.text()),
                      DidYouMean(at.text(), names));
    }
    if (std::ranges::contains(scenario_.programs, at.text(), &UserCommand::name))
      step.program = at.text();
    bool changes = false;
    for (const std::string& name : part->second) {
      changes |= action == Action::kStop ? stopped_.insert(name).second : stopped_.erase(name) > 0;
    }
    for (const stage::StagePtr& stage : scenario_.configuration.stages) {
      if (!stopped_.contains(stage->name)) step.stages.push_back(stage);
    }
    for (const ControllerDefinition* controller : scenario_.configuration.controllers) {
      if (!stopped_.contains(ControllerPart(*controller))) step.controllers.push_back(controller);
    }
    if (changes) return;
    at.Error(fmt::format("\"{}\" is {} already", at.text(),
                         action == Action::kStop ? "stopped" : "running"));
  }

  ObjectQuery ReadQuery(const Cursor& at) { return ReadQuery(at, KindRef::Of(at.value())); }

  ObjectQuery ReadQuery(const Cursor& at, const KindRef& kind) {
    ObjectQuery query{.kind = kind, .name = at["name"].text()};
    if (query.kind.api_version.empty()) query.kind.api_version = ApiVersionOf(at["kind"]);
    scenario_.kinds.insert(query.kind);
    if (at["namespace"].present()) query.ns = at["namespace"].text();
    if (!at["selector"].present()) return query;
    if (at["name"].present()) at["selector"].ErrorAtKey("give a name or a selector, not both,");
    Result<LabelSelector> selector = LabelSelector::Parse(at["selector"].text());
    if (selector) {
      query.selector = *std::move(selector);
    } else {
      at["selector"].ErrorInside("label selector", selector.error());
    }
    return query;
  }

  // The core group wins. Within a group, a version that the Scenario uses does.
  std::string ApiVersionOf(const Cursor& kind) {
    const schema::Catalog& catalog = schema::Catalog::Builtin();
    std::map<std::string, std::string> by_group;
    std::vector<std::string_view> names;
    for (const KindRef& known : kinds_) {
      names.push_back(known.kind);
      if (known.kind != kind.text()) continue;
      by_group.emplace(GroupOf(known.api_version), known.api_version);
    }
    for (const std::string& version : catalog.ApiVersions()) {
      if (catalog.Find({version, kind.text()})) by_group.emplace(GroupOf(version), version);
    }
    // The cluster's other kinds take no name from those.
    for (const KindRef& known : by_group.empty() ? served_ : std::span<const KindRef>()) {
      names.push_back(known.kind);
      if (known.kind == kind.text()) by_group.emplace(known.group(), known.api_version);
    }
    if (by_group.size() == 1 || by_group.contains("")) return by_group.begin()->second;
    if (by_group.empty()) {
      for (const auto& [known, info] : catalog.kinds()) names.push_back(known.kind);
      const std::string hint = DidYouMean(kind.text(), names);
      // Only the cluster that it runs on can tell.
      if (hint.empty() && served_.empty() && spec_["cluster"].text() == "real") return "";
      kind.Error(fmt::format("unknown kind \"{}\"", kind.text()),
                 hint.empty() ? "add its apiVersion" : hint);
    } else {
      kind.Error(
          fmt::format("several groups have a kind \"{}\"", kind.text()),
          fmt::format("add apiVersion: {}", fmt::join(std::views::values(by_group), " or ")));
    }
    return "";
  }

  Scenario scenario_;
  std::span<const KindRef> served_;
  Diagnostics& diagnostics_;
  Cursor spec_;
  cel::Environment environment_{.variables = {{.name = "self"}}};
  // Beyond those that are built in.
  std::set<KindRef> kinds_{stage::kStageKind, kubelet::kResourceUsage,
                           kubelet::kClusterResourceUsage};
  std::set<KindRef> applied_;
  // What can be stopped, and the Stages or the controller that each name stands for.
  std::map<std::string, std::vector<std::string>> parts_;
  std::set<std::string> stopped_;
};

}  // namespace

Location Scenario::Step::Origin::Locate(std::string_view field) const {
  return document.Locate({.path = Extended(path, field)});
}

Location Scenario::LocateStep(size_t index) const {
  return document.Locate({.path = {"spec", "steps", index}});
}

bool Scenario::has_commands() const {
  return !programs.empty() || std::ranges::contains(steps, Action::kRun, &Step::action);
}

void Scenario::FindCommands(Diagnostics& diagnostics) const {
  const Cursor spec = Cursor(document, diagnostics)["spec"];
  const auto find = [](const UserCommand& command, const Cursor& at) {
    if (const std::string why = command.WhyMissing(); !why.empty())
      at["command"].items()[0].Error(why + ",");
  };
  for (const auto& [program, at] : std::views::zip(programs, spec["programs"].items()))
    find(program, at);
  bool has_run = false;
  for (const auto& [step, at] : std::views::zip(steps, spec["steps"].items())) {
    if (step.action != Action::kRun) continue;
    // An earlier command may build it.
    if (!std::exchange(has_run, true) || !step.command.name.contains('/'))
      find(step.command, at["run"]);
  }
}

std::string WhyNotAt(Venue venue, const Document& document) {
  const Value& spec = document.value()["spec"];
  if (spec["cluster"] == (venue == Venue::kReal ? "embedded" : "real")) {
    return fmt::format("cluster: {}", spec["cluster"].str());
  }
  return venue == Venue::kUnderFaults && spec["faults"] == false ? "faults: false" : "";
}

const Form& ScenarioForm() {
  static const Form kForm = Form::FromYaml(embedded_files::ScenarioForm());
  return kForm;
}

std::optional<Scenario> ReadScenario(const Document& document, Diagnostics& diagnostics,
                                     const ConfigurationSources& shared,
                                     std::span<const KindRef> served) {
  Diagnostics found;
  std::optional<Scenario> scenario;
  if (ScenarioForm().Check(Cursor(document, found))) {
    scenario = ScenarioReader(document, served, found).Read(shared);
  }
  diagnostics.append_range(found);
  return HasErrors(found) ? std::nullopt : std::move(scenario);
}

}  // namespace kstage
