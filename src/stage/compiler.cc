#include "stage/compiler.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "schema/catalog.h"
#include "stage/cel_scope.h"
#include "stage/join_planner.h"
#include "stage/projection.h"
#include "stage/selector_reader.h"
#include "stage/step_compiler.h"
#include "stage/variable_compiler.h"
#include "value/json.h"

namespace kstage::embedded_files {
std::string_view StageForm();
}

namespace kstage::stage {
namespace {

bool IsCore(const KindRef& ref, std::string_view kind) {
  return ref.api_version == "v1" && ref.kind == kind;
}

// A group that is built in has all its kinds in our table, so a near miss in it is a misspelling.
void CheckSpelling(const KindRef& ref, const Cursor& at) {
  const auto& kinds = schema::Catalog::Builtin().kinds();
  if (kinds.contains(ref)) return;
  std::vector<std::string_view> siblings;
  for (const auto& [known, info] : kinds) {
    if (known.api_version == ref.api_version) siblings.push_back(known.kind);
    const bool same_group =
        ref.api_version == "v1" || ref.api_version == GroupOf(known.api_version);
    if (known.kind == ref.kind && same_group) {
      return at["apiGroup"].Error(fmt::format("{} has no kind {}", ref.api_version, ref.kind),
                                  fmt::format("write \"apiGroup: {}\"", known.api_version));
    }
  }
  if (const auto closest = ClosestWord(ref.kind, siblings)) {
    const std::string message = fmt::format("{} has no kind {}", ref.api_version, ref.kind);
    const std::string hint = fmt::format("did you mean \"{}\"?", *closest);
    // Other groups gain kinds from release to release.
    ref.api_version == "v1" ? at["kind"].Error(message, hint) : at["kind"].Warn(message, hint);
  }
}

KindRef ReadKind(const Cursor& ref) {
  const std::string api_version = ref["apiGroup"].text();
  KindRef kind{api_version.empty() ? "v1" : api_version, ref["kind"].text()};
  CheckSpelling(kind, ref);
  return kind;
}

const schema::Type* TypeForCel(const KindRef& kind) {
  const bool typed = IsCore(kind, "Pod") || IsCore(kind, "Node");
  return typed ? schema::Catalog::Builtin().FindType(kind) : nullptr;
}

// All of an entry but its plan, which needs the other entries and the variables.
Entry ReadEntry(const Cursor& at, const KindRef& target) {
  Entry entry{.name = at["name"].text(), .kind = ReadKind(at["resourceRef"]), .path = at.path()};
  entry.type = TypeForCel(entry.kind);
  if (at["scope"].text() == "Cluster") {
    entry.scope = Entry::Scope::kCluster;
  } else if (IsCore(target, "Node") && IsCore(entry.kind, "Pod")) {
    entry.scope = Entry::Scope::kPodsOfNode;
  } else if (IsCore(target, "Pod") && IsCore(entry.kind, "Node")) {
    entry.scope = Entry::Scope::kNodeOfPod;
  }
  if (const Cursor count = at["count"]; count.present()) {
    entry.min = count["min"].value().integer();
    if (count["max"].present()) entry.max = count["max"].value().integer();
    if (entry.min > entry.max) count.ErrorAtKey("\"min\" is above \"max\"");
  }
  return entry;
}

void CompileClauses(const Cursor& selector, const CelScope& scope, Stage& stage) {
  SelectorParts parts = ReadSelector(selector);
  std::vector<Clause> reading_sets;
  for (const Cursor& source : parts.cel) {
    std::optional<Clause> clause = scope.CompileClause(source);
    if (!clause) continue;
    const bool reads_sets = scope.EntriesNeeded(std::get<cel::Program>(clause->test)) > 0;
    (reads_sets ? reading_sets : parts.clauses).push_back(*std::move(clause));
  }
  stage.local_clauses = parts.clauses.size();
  stage.clauses = std::move(parts.clauses);
  stage.clauses.append_range(reading_sets);
}

std::optional<Computed> CompileComputed(const Cursor& from, const CelScope& scope) {
  if (from["cel"].present()) {
    const Cursor source = from["cel"]["expression"];
    return scope.Compile(source).transform(
        [&](auto p) { return Computed{std::move(p), source.path()}; });
  }
  const Cursor source = from["jq"].present() ? from["jq"]["expression"] : from["expressionFrom"];
  if (source.text().empty()) return std::nullopt;
  return CompileJq(source).transform([&](auto p) { return Computed{std::move(p), source.path()}; });
}

Delay::Bound CompileBound(const Cursor& milliseconds, const Cursor& from, const CelScope& scope) {
  constexpr int64_t kMostMilliseconds = Duration::max() / 1ms;
  Delay::Bound bound{.from = CompileComputed(from, scope)};
  if (milliseconds.present()) {
    bound.fixed = std::min(milliseconds.value().integer(), kMostMilliseconds) * 1ms;
  }
  return bound;
}

void CompileScheduling(const Cursor& spec, const CelScope& scope, Stage& stage) {
  if (spec["priority"].present()) stage.priority = spec["priority"].value().integer();
  stage.weight = spec["weight"].value().integer();
  stage.weight_from = CompileComputed(spec["weightFrom"], scope);
  if (const Cursor delay = spec["delay"]; delay.present()) {
    stage.delay = {
        CompileBound(delay["durationMilliseconds"], delay["durationFrom"], scope),
        CompileBound(delay["jitterDurationMilliseconds"], delay["jitterDurationFrom"], scope)};
  }
  const bool competes = spec["weight"].present() || spec["weightFrom"].present() || stage.priority;
  stage.lane = spec["lane"].text();
  if (stage.lane.empty()) {
    stage.lane = stage.entries.empty() || competes ? kMainLane : "stage/" + stage.name;
  }
}

}  // namespace

const Form& StageForm() {
  static const Form kForm = Form::FromYaml(embedded_files::StageForm());
  return kForm;
}

StagePtr Compile(const Document& document, const CompileOptions& options,
                 Diagnostics& diagnostics) {
  Diagnostics found;
  const Cursor root(document, found);
  const Cursor spec = root["spec"];
  const Cursor selector = spec["selector"];
  Stage stage{.document = document, .name = std::string(document.name())};
  if (stage.name.empty()) root["metadata"].ErrorAtKey("\"metadata.name\" is missing");
  if (StageForm().Check(root)) {
    stage.kind = ReadKind(spec["resourceRef"]);
    stage.type = TypeForCel(stage.kind);
    stage.has_selector = selector.present();
    stage.reads_managed_fields = ToJson(spec.value()).contains("managedFields");
    const std::vector<Cursor> entries = selector["matchExtraResources"].items();
    CheckNames(selector["matchExtraResources"]);
    for (const Cursor& entry : entries) stage.entries.push_back(ReadEntry(entry, stage.kind));

    CelScope scope(stage);
    CompileVariables(spec, scope, stage);
    for (size_t i = 0; i < entries.size(); ++i) {
      stage.entries[i].plan = PlanJoin(entries[i]["selector"], stage.entries[i], i, scope);
    }
    CompileClauses(selector, scope, stage);
    CompileScheduling(spec, scope, stage);

    stage.functions = OwnFunctions();
    if (options.functions) stage.functions.append_range(options.functions(stage.kind));
    stage.steps = CompileSteps(spec, stage, scope, options.allow_environment);
    for (size_t i = 0; i < entries.size() && !HasErrors(found); ++i) {
      stage.entries[i].projection = ProjectionOf(stage, i, scope);
    }
  }
  diagnostics.append_range(found);
  return HasErrors(found) ? nullptr : std::make_shared<const Stage>(std::move(stage));
}

}  // namespace kstage::stage
