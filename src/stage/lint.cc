#include "stage/lint.h"

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/text.h"
#include "lang/jq/filter.h"
#include "schema/catalog.h"
#include "stage/field_demands.h"
#include "stage/lane_lint.h"
#include "stage/selector_reader.h"
#include "stage/step_lint.h"
#include "value/json.h"

namespace kstage::stage {
namespace {

using Kind = cel::Expr::Kind;
using Operator = JqTest::Operator;
using Shape = schema::Type::Kind;

bool IsPod(const KindRef& kind) { return kind == kPod; }

// Follows a jq filter through the type of a built-in kind, and warns of fields that it lacks.
class FieldWalker {
 public:
  explicit FieldWalker(Cursor source) : source_(std::move(source)) {}

  // The type of the outputs, if that is known.
  const schema::Type* Walk(const jq::Filter& filter, const schema::Type* type) const {
    using enum jq::Filter::Kind;
    if (filter.kind == kPath) {
      for (const jq::Filter::Step& step : filter.steps) type = Follow(step.key, type);
      return type;
    }
    for (const jq::Filter& operand : filter.operands) {
      const schema::Type* output = Walk(operand, type);
      if (filter.kind == kPipe) type = output;
    }
    return filter.kind == kPipe || filter.kind == kSelect ? type : nullptr;
  }

 private:
  const schema::Type* Follow(const Value& key, const schema::Type* type) const {
    if (type == nullptr) return nullptr;
    if (!key.is_string() || type->kind == Shape::kMap) return type->element;
    const size_t offset = source_.text().find(key.str());
    const auto warn = [&](std::string_view owner, std::string hint) {
      source_.Warn(fmt::format("{} has no field \"{}\", so this reads nothing,", owner, key.str()),
                   std::move(hint), offset == std::string::npos ? 0 : offset);
    };
    if (type->kind == Shape::kList) warn("a list", "put [] before it");
    if (type->kind != Shape::kStruct || type->keeps_unknown_fields) return nullptr;
    if (const schema::Field* field = type->FindField(key.str())) return field->type;
    std::vector<std::string_view> names;
    names.reserve(type->fields.size());
    for (const schema::Field& field : type->fields) names.push_back(field.name.str());
    warn(type->name, DidYouMean(key.str(), names));
    return nullptr;
  }

  Cursor source_;
};

// Stands in where an expression reads nothing.
class NoInputs final : public cel::Activation {
 public:
  Result<cel::Datum> Get(size_t /*slot*/) override { return cel::Datum(); }
  Time Now() override { return {}; }
  double RandomFraction() override { return 0; }
};

bool IsConstantlyFalse(const cel::Expr& condition) {
  const Result<cel::Program> program = cel::Program::Compile(condition, {});
  NoInputs inputs;
  return program && program->is_pure() && !program->Test(inputs).value_or(true);
}

// The first part of `expr` that reads the clock, itself or as one of `timed_variables`.
const cel::Expr* FindClock(const cel::Expr& expr, const std::set<std::string>& timed_variables) {
  const bool calls = expr.kind == Kind::kCall || expr.kind == Kind::kMethod;
  if (calls && (expr.name == "Now" || expr.name == "SinceSecond")) return &expr;
  if ((expr.kind == Kind::kSelect || expr.kind == Kind::kMethod) &&
      expr.operands[0].kind == Kind::kIdentifier && expr.operands[0].name == "vars" &&
      timed_variables.contains(expr.name)) {
    return &expr;
  }
  for (const cel::Expr& operand : expr.operands) {
    if (const cel::Expr* found = FindClock(operand, timed_variables)) return found;
  }
  return nullptr;
}

bool IsSelf(const cel::Expr& expr) { return expr.kind == Kind::kIdentifier && expr.name == "self"; }

bool IsStatusOfSelf(const cel::Expr& expr) {
  return expr.kind == Kind::kSelect && expr.name == "status" && IsSelf(expr.operands[0]);
}

// The first plain read of `self.status`. `guarded` is set by any test of whether there is one.
const cel::Expr* FindStatusRead(const cel::Expr& expr, bool& guarded) {
  const std::span<const cel::Expr> operands = expr.operands;
  guarded = guarded || (IsStatusOfSelf(expr) && expr.optional) ||
            (expr.kind == Kind::kCall && expr.name == "has" && operands.size() == 1 &&
             IsStatusOfSelf(operands[0])) ||
            (expr.kind == Kind::kIn && IsSelf(operands[1]));
  if (IsStatusOfSelf(expr)) return &expr;
  const cel::Expr* first = nullptr;
  for (const cel::Expr& operand : operands) {
    const cel::Expr* found = FindStatusRead(operand, guarded);
    if (first == nullptr) first = found;
  }
  return first;
}

// The conditions of one selector: a Stage's own, or an entry's.
class SelectorLinter {
 public:
  SelectorLinter(const KindRef& kind, bool of_target, std::span<const StagePtr> stages,
                 const std::set<std::string>& timed_variables)
      : kind_(kind), of_target_(of_target), stages_(stages), timed_variables_(timed_variables) {}

  void Add(const Clause& clause, const Cursor& at) {
    if (const auto* test = std::get_if<MetadataTest>(&clause.test)) {
      return Note(DemandOf(*test), clause.text, at);
    }
    const auto& test = std::get<JqTest>(clause.test);
    if (!test.program.is_pure()) WarnOfClock("now", at, 0);
    Note(DemandOf(test), clause.text, at);
    status_guarded_ |= test.program.source().starts_with(".status") &&
                       (test.op == Operator::kIn || test.op == Operator::kExists);
    const std::optional<jq::Filter> filter = jq::ParseFilter(test.program.source());
    if (!filter) return;
    const schema::Type* type =
        FieldWalker(at).Walk(*filter, schema::Catalog::Builtin().FindType(kind_));
    if (test.op == Operator::kIn && type != nullptr &&
        std::ranges::contains(std::array{Shape::kList, Shape::kMap, Shape::kStruct}, type->kind)) {
      at.Warn("this can never match, as In compares single values,",
              type->kind == Shape::kList ? "put [] after the list" : "select one of its fields");
    }
  }

  void AddCel(const Cursor& at) {
    const std::string source = at.text();
    const cel::Expr whole = cel::Parse(source).value();
    const auto text = [&](const cel::Expr& part) {
      return Condensed(source.substr(part.begin, part.end - part.begin));
    };
    if (const cel::Expr* clock = FindClock(whole, timed_variables_)) {
      WarnOfClock(text(*clock), at, clock->begin);
    }
    // Unlike a built-in object, a custom one has no status until something writes it.
    const cel::Expr* read = FindStatusRead(whole, status_guarded_);
    if (read != nullptr && schema::Catalog::Builtin().FindType(kind_) == nullptr &&
        !std::exchange(status_guarded_, true)) {
      at.Warn(fmt::format("this fails on a {} that has no status yet,", kind_.kind),
              "write self.?status, or test has(self.status) first", read->begin);
    }
    for (const cel::Expr* condition : cel::Conjuncts(whole)) {
      if (IsConstantlyFalse(*condition)) {
        at.Warn("this can never match, as it is always false,", "", condition->begin);
      }
      Note(DemandOf(*condition), text(*condition), at, condition->begin);
    }
  }

 private:
  static void WarnOfClock(std::string_view reader, const Cursor& at, size_t offset) {
    at.Warn(fmt::format("{} reads the clock, but time alone wakes no selector,", reader),
            "to wait for a time, give it to delay.durationFrom", offset);
  }

  void Note(std::optional<FieldDemand> demand, std::string text, const Cursor& at,
            size_t offset = 0) {
    if (!demand) return;
    const auto never = [&](std::string_view why, std::string hint) {
      at.Warn(fmt::format("this can never match, as {},", why), std::move(hint), offset);
    };
    const auto rival = std::ranges::find_if(
        demands_, [&](const auto& earlier) { return Contradict(earlier.first, *demand); });
    if (rival != demands_.end()) {
      never(fmt::format("it contradicts {}", rival->second), "all conditions must hold at once");
    } else if (IsPod(kind_) && WantsUnknownPhase(*demand)) {
      never(fmt::format("no pod gets the phase {}", fmt::join(demand->values, " or ")),
            fmt::format("the phases are {}", fmt::join(kPodPhases, ", ")));
    } else if (IsPod(kind_) && of_target_ &&
               Contradict(*demand, {.field = {"spec", "nodeName"}, .op = Operator::kExists})) {
      never("only pods that are bound to a node are staged", "");
    }
    demands_.emplace_back(*std::move(demand), std::move(text));
  }

  // The server takes any phase, so one that some Stage writes is known too.
  bool WantsUnknownPhase(const FieldDemand& demand) const {
    const auto known = [&](const std::string& phase) {
      const auto writes = [&](const StagePtr& stage) {
        const Value& spec = stage->document.value()["spec"];
        // The key of a map in CEL is no phase.
        const std::string steps = absl::StrReplaceAll(
            ToJson(Value::Array({spec["steps"], spec["next"]})), {{"'" + phase + "':", ""}});
        return steps.contains("phase: " + phase) || steps.contains("phase: {{") ||
               steps.contains("\\\"" + phase) || steps.contains("'" + phase) ||
               steps.contains("value: " + phase);
      };
      return std::ranges::contains(kPodPhases, phase) || std::ranges::any_of(stages_, writes);
    };
    constexpr std::array<std::string_view, 2> kPhase{"status", "phase"};
    return demand.op == Operator::kIn && std::ranges::equal(demand.field, kPhase) &&
           std::ranges::none_of(demand.values, known);
  }

  static constexpr std::array<std::string_view, 5> kPodPhases{"Pending", "Running", "Succeeded",
                                                              "Failed", "Unknown"};

  const KindRef& kind_;
  bool of_target_;
  std::span<const StagePtr> stages_;
  const std::set<std::string>& timed_variables_;
  bool status_guarded_ = false;
  // With the text of each.
  std::vector<std::pair<FieldDemand, std::string>> demands_;
};

class StageLinter {
 public:
  StageLinter(const Stage& stage, std::span<const StagePtr> stages, Diagnostics& diagnostics)
      : stage_(stage), stages_(stages), root_(stage.document, diagnostics) {}

  void Run(bool is_built_in) {
    for (const Variable& variable : stage_.variables) {
      const cel::Expr expr = cel::Parse(At(root_, variable.path).text()).value();
      if (FindClock(expr, timed_variables_) != nullptr) timed_variables_.insert(variable.name);
    }
    LintSelector({"spec"}, stage_.kind);
    for (const Entry& entry : stage_.entries) {
      LintSelector(entry.path, entry.kind);
      if (entry.scope != Entry::Scope::kNodeOfPod || entry.min <= 1) continue;
      At(root_, entry.path)["count"].WarnAtKey("this can never match, as a pod has one node,",
                                               "\"scope: Cluster\" counts all nodes");
    }
    LintDelay();
    if (!is_built_in) LintLane();
    for (const Step& step : stage_.steps) LintStep(stage_, step, At(root_, step.path));
  }

 private:
  static Cursor At(Cursor at, const FieldPath& path) {
    for (const auto& step : path) {
      const auto* key = std::get_if<std::string>(&step);
      at = key != nullptr ? at[*key] : at.items().at(std::get<size_t>(step));
    }
    return at;
  }

  void LintSelector(const FieldPath& owner, const KindRef& kind) const {
    // Read again, since the compiler has sorted and split the conditions.
    Diagnostics reported;
    const SelectorParts parts = ReadSelector(At({stage_.document, reported}, owner)["selector"]);
    SelectorLinter linter(kind, owner.size() == 1, stages_, timed_variables_);
    for (const Clause& clause : parts.clauses) linter.Add(clause, At(root_, clause.path));
    for (const Cursor& source : parts.cel) linter.AddCel(At(root_, source.path()));
  }

  void LintDelay() const {
    if (!stage_.delay) return;
    const std::optional<Duration> duration = stage_.delay->duration.fixed;
    const std::optional<Duration> jitter = stage_.delay->jitter.fixed;
    if (!duration || !jitter || *jitter >= *duration) return;
    root_["spec"]["delay"]["jitterDurationMilliseconds"].Warn(
        fmt::format("the jitter is below the duration, so the delay is always {},",
                    FormatDuration(*jitter)),
        fmt::format("it is the upper bound, not an addition; did you mean {}?",
                    *duration / 1ms + *jitter / 1ms));
  }

  void LintLane() const {
    const Stage* rival = SlowRivalOf(stage_, stages_);
    if (rival == nullptr) return;
    root_["spec"]["selector"].WarnAtKey(
        fmt::format("this competes in the lane main with \"{}\", and waits {} each time that it "
                    "loses the draw,",
                    rival->name, FormatDuration(*rival->delay->duration.fixed)),
        "give it a \"lane\" of its own, or a \"priority\"");
  }

  const Stage& stage_;
  std::span<const StagePtr> stages_;
  Cursor root_;
  std::set<std::string> timed_variables_;
};

}  // namespace

void Lint(std::span<const StagePtr> stages, const std::set<std::string>& built_in,
          Diagnostics& diagnostics) {
  for (const StagePtr& stage : stages) {
    StageLinter(*stage, stages, diagnostics).Run(built_in.contains(stage->name));
  }
}

}  // namespace kstage::stage
