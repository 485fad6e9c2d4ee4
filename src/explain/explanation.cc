#include "explain/explanation.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

#include "explain/clause_explanation.h"
#include "explain/entry_explanation.h"
#include "explain/write_preview.h"
#include "stage/contest.h"
#include "stage/timing.h"

namespace kstage {
namespace {

using Hold = stage::Contest::Hold;
using Stages = std::span<stage::ActiveStage* const>;

struct Verdict {
  std::string_view code;
  std::string reason;
};

// Explanations are listed in this order, from what happens next to what never will.
constexpr std::array<std::string_view, 19> kVerdicts{
    "retrying",  "looping", "fails",    "pending",    "fires",   "mayFire",   "changesNothing",
    "holds",     "held",    "lostDraw", "outranked",  "resting", "unmanaged", "error",
    "suspended", "waiting", "noMatch",  "noSelector", "invalid"};

std::string Rounded(Duration duration) {
  return FormatDuration(std::chrono::round<std::chrono::milliseconds>(duration));
}

std::string WhyClauseFails(const Value& clause) {
  const std::string_view text = clause["text"].str();
  if (clause.has("error")) return fmt::format("{} fails: {}", text, clause["error"].str());
  std::vector<std::string> values;
  for (const Value& value : clause["values"].items()) values.push_back(ValueText(value));
  if (values.empty()) return fmt::format("{} is false", text);
  return fmt::format("needs {}, but {}", text, fmt::join(values, " and "));
}

std::string WhyEntryFails(const Value& entry) {
  const std::string_view kind = entry["kind"].str();
  const int64_t count = entry["count"].integer();
  if (count > entry["min"].integer()) {
    return fmt::format("allows at most {} matching {}, but finds {}, such as {}",
                       entry["max"].integer(), kind, count, entry["matched"].at(0).str());
  }
  std::string reason = fmt::format("needs at least {} matching {}, but finds {}",
                                   entry["min"].integer(), kind, count);
  for (const Value& clause : entry["clauses"].items()) {
    if (clause["result"] != "pass") return fmt::format("{}: {}", reason, WhyClauseFails(clause));
  }
  if (entry["objects"] == 0) return reason + ": there is no such object at all";
  const Value& miss = entry["nearMisses"].at(0);
  if (miss.is_null()) return reason;
  return fmt::format("{}; the nearest is {}, which {}", reason, miss["object"].str(),
                     miss["inScope"].boolean()
                         ? fmt::format("fails {}", miss["clauses"].at(0)["text"].str())
                         : fmt::format("is outside {}", entry["scope"].str()));
}

// In the order of evaluation, as a clause that reads a set is mostly false because of its entry.
std::string WhyNoMatch(const Value& details, size_t local_clauses) {
  const auto fails = [](const Value& part) { return part["result"] == "fail"; };
  const std::span<const Value> clauses = details["clauses"].items();
  const std::span<const Value> entries = details["entries"].items();
  const auto clause = std::ranges::find_if(clauses, fails);
  const auto entry = std::ranges::find_if(entries, fails);
  if (entry != entries.end() && std::cmp_greater_equal(clause - clauses.begin(), local_clauses)) {
    return WhyEntryFails(*entry);
  }
  return clause != clauses.end() ? WhyClauseFails(*clause) : "Rand() has fallen against it";
}

std::string HoldText(const stage::Contest& contest) {
  const stage::Stage& holder = contest.holder->stage();
  const int64_t priority = holder.priority.value_or(0);
  switch (contest.hold) {
    case Hold::kWaiting:
      return fmt::format("\"{}\", whose kinds have not all been listed yet", holder.name);
    case Hold::kResting:
      return fmt::format("\"{}\", which has run, changed nothing, and has a weight or priority",
                         holder.name);
    case Hold::kInDoubt:
      return fmt::format("\"{}\", which has priority {} and {}", holder.name, priority,
                         contest.holder->suspended() ? "is suspended" : "cannot be evaluated");
    case Hold::kByStage:
    case Hold::kNone:
      break;
  }
  return fmt::format("\"{}\", which has priority {} and no steps", holder.name, priority);
}

Value ExplainBound(const stage::Delay::Bound& bound, std::string_view name,
                   ClauseExplainer& explainer) {
  Value result;
  if (bound.fixed) result = result.With(fmt::format("{}Milliseconds", name), *bound.fixed / 1ms);
  if (bound.from) result = result.With(fmt::format("{}From", name), explainer.ValueOf(*bound.from));
  return result;
}

// A verdict that the writes decide, if they do.
std::optional<Verdict> JudgeWrites(const Result<Value>& writes) {
  if (!writes) return Verdict{"fails", "its steps cannot be rendered: " + writes.error().message};
  if (writes->empty()) return Verdict{"changesNothing", "it has no steps, or they render nothing"};
  std::string note;
  for (const Value& write : writes->items()) {
    if (write.has("error")) {
      return Verdict{"fails", fmt::format("its {} of {} is not valid: {}", write["action"].str(),
                                          write["object"].str(), write["error"].str())};
    }
    if (note.empty()) note = write["notes"].at(0).str();
  }
  const auto idle = [](const Value& write) { return write["changesNothing"].boolean(); };
  if (!std::ranges::all_of(writes->items(), idle)) return std::nullopt;
  return Verdict{"changesNothing", note.empty() ? "what it writes is there already" : note};
}

// One object's standing in one lane.
class LaneExplainer {
 public:
  LaneExplainer(Engine& engine, const schema::Catalog& catalog, Stages stages,
                const stage::Lane* lane, const stage::Occasion& occasion, std::string unmanaged)
      : engine_(engine),
        catalog_(catalog),
        stages_(stages),
        lane_(lane),
        occasion_(occasion),
        unmanaged_(std::move(unmanaged)),
        pending_(lane != nullptr ? lane->pending() : std::nullopt) {
    for (stage::ActiveStage* stage : stages_) stage->MuteFaults(true);
    contest_ = Judge(stages_, occasion_, std::bind_front(&LaneExplainer::Rests, this));
  }
  ~LaneExplainer() {
    for (stage::ActiveStage* stage : stages_) stage->MuteFaults(false);
  }

  std::pair<Value, Verdict> Explain(stage::ActiveStage& stage) {
    size_t local_clauses = 0;
    Value details = ExplainSelector(stage, local_clauses);
    stage::Evaluation evaluation(stage, occasion_);
    const stage::Conjunction match = evaluation.Match();
    if (stage.suspended() || stage.waiting()) return {details, Undecidable(stage, match)};
    if (!match.holds() && !IsRetrying(stage)) {
      return {details, match.refuted() ? Verdict{"noMatch", WhyNoMatch(details, local_clauses)}
                                       : Undecidable(stage, match)};
    }
    if (contest_.holder != nullptr) details = details.With("heldBy", contest_.holder->stage().name);
    const Result<Value> writes =
        PreviewWrites(engine_, evaluation,
                      IsPending(stage) ? pending_->render_random : occasion_.random, catalog_);
    details = writes ? details.With("writes", *writes)
                     : details.With("renderError", writes.error().message);
    if (stage.stage().delay) details = details.With("delay", ExplainDelay(stage));
    if (Chance(stage)) details = details.With("draw", ExplainDraw());
    if (IsPending(stage)) {
      details = details.With(
          "pending", Value::Object({{"since", FormatTime(pending_->start, TimePrecision::kNanos)},
                                    {"due", FormatTime(pending_->due, TimePrecision::kNanos)},
                                    {"failures", pending_->failures}}));
    }
    if (!unmanaged_.empty()) return {details, {"unmanaged", "it matches, but " + unmanaged_}};
    if (!Chance(stage) && !IsRetrying(stage)) return {details, OutOfDraw(evaluation, writes)};
    return {details, InDraw(stage, writes, details["delay"])};
  }

 private:
  bool Rests(stage::Evaluation& evaluation) const {
    return lane_ != nullptr && lane_->Rests(evaluation);
  }
  bool IsPending(const stage::ActiveStage& stage) const {
    return pending_ && pending_->stage == stage.id();
  }
  bool IsRetrying(const stage::ActiveStage& stage) const {
    return IsPending(stage) && pending_->failures > 0;
  }

  // Nothing if the Stage is not in the draw.
  std::optional<double> Chance(const stage::ActiveStage& stage) const {
    for (size_t i = 0; i < contest_.contenders.size(); ++i) {
      if (&contest_.contenders[i].evaluation.active() != &stage) continue;
      const std::vector<double> shares = Shares(contest_.contenders);
      return shares[i] / std::accumulate(shares.begin(), shares.end(), 0.0);
    }
    return std::nullopt;
  }

  Value ExplainSelector(stage::ActiveStage& active, size_t& local_clauses) const {
    const stage::Stage& stage = active.stage();
    ClauseExplainer explainer({active, occasion_});
    std::vector<Value> clauses;
    for (size_t i = 0; i < stage.clauses.size(); ++i) {
      clauses.append_range(explainer.OnTarget(stage.clauses[i]));
      if (i < stage.local_clauses) local_clauses = clauses.size();
    }
    std::vector<Value> entries(stage.entries.size());
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = ExplainEntry(explainer, i);
    std::vector<Value> variables;
    variables.reserve(stage.variables.size());
    for (const stage::Variable& variable : stage.variables) {
      if (variable.is_function || variable.is_definition) continue;
      variables.push_back(
          explainer.ValueOf({variable.program, variable.path}).With("of", "vars." + variable.name));
    }
    const Value details = Value::Object({{"clauses", Value::Array(clauses)},
                                         {"entries", Value::Array(entries)},
                                         {"variables", Value::Array(variables)}});
    return stage.weight_from ? details.With("weightFrom", explainer.ValueOf(*stage.weight_from))
                             : details;
  }

  Value ExplainDelay(stage::ActiveStage& stage) const {
    stage::Occasion start = occasion_;
    if (IsPending(stage)) {
      start.now = pending_->start;
      start.random = pending_->delay_random;
    }
    stage::Evaluation evaluation(stage, start);
    ClauseExplainer explainer(evaluation);
    const stage::DelayRange range = DelayOf(evaluation);
    const stage::Delay& delay = *stage.stage().delay;
    Value source = ExplainBound(delay.duration, "duration", explainer);
    const Value jitter = ExplainBound(delay.jitter, "jitterDuration", explainer);
    for (const auto& [field, value] : jitter.members()) source = source.With(field, value);
    return Value::Object({{"min", Rounded(std::max<Duration>(range.low, 0s))},
                          {"max", Rounded(std::max<Duration>(range.high, 0s))},
                          {"source", source}});
  }

  Value ExplainDraw() const {
    std::vector<Value> draw;
    for (const stage::Contender& contender : contest_.contenders) {
      const stage::ActiveStage& stage = contender.evaluation.active();
      const Value entrant =
          Value::Object({{"stage", stage.stage().name}, {"chance", *Chance(stage)}});
      // A lone match wins without being weighed.
      draw.push_back(contest_.contenders.size() > 1 ? entrant.With("weight", contender.weight)
                                                    : entrant);
    }
    return Value::Array(draw);
  }

  std::string HoldSuffix(const stage::ActiveStage& stage) const {
    return contest_.holder == &stage
               ? fmt::format("; meanwhile it holds lane \"{}\"", stage.stage().lane)
               : "";
  }

  Verdict Undecidable(const stage::ActiveStage& stage, const stage::Conjunction& match) const {
    if (stage.suspended()) return {"suspended", stage.health().message + HoldSuffix(stage)};
    if (stage.waiting()) return {"waiting", "its kinds have not all been listed yet"};
    return {"error",
            stage.stage().Place(*match.fault()->path, match.fault()->error) + HoldSuffix(stage)};
  }

  Verdict OutOfDraw(stage::Evaluation& evaluation, const Result<Value>& writes) const {
    const stage::ActiveStage& active = evaluation.active();
    const stage::Stage& stage = active.stage();
    if (contest_.holder == &active && contest_.hold == Hold::kByStage) {
      return {"holds",
              fmt::format("it has priority {} and no steps, so nothing fires in lane \"{}\"",
                          *stage.priority, stage.lane)};
    }
    if (Rests(evaluation)) {
      const std::optional<Verdict> idle = JudgeWrites(writes);
      return {"resting", fmt::format("it has run, and nothing that it reads has changed since{}{}",
                                     idle ? "; " + idle->reason : "", HoldSuffix(active))};
    }
    if (const Result<int64_t> weight = WeightOf(evaluation); !weight) {
      return {"error", stage.Place(stage.weight_from->path, weight.error()) + HoldSuffix(active)};
    }
    if (contest_.holder != nullptr) {
      return {"held", fmt::format("lane \"{}\" is held by {}", stage.lane, HoldText(contest_))};
    }
    if (contest_.contenders.empty()) return {"noMatch", "Rand() has fallen against it"};
    const stage::Stage& rival = contest_.contenders[0].evaluation.stage();
    return {"outranked", fmt::format("\"{}\" has priority {}, above its {}", rival.name,
                                     rival.priority.value_or(0), stage.priority.value_or(0))};
  }

  Verdict InDraw(const stage::ActiveStage& stage, const Result<Value>& writes,
                 const Value& delay) const {
    const std::string due =
        pending_ ? "in " + Rounded(std::max<Duration>(pending_->due - occasion_.now, 0s)) : "";
    if (IsRetrying(stage) && pending_->rejected) {
      return {"retrying",
              "the next try waits for a change, as the server calls the write invalid: " +
                  pending_->last_error};
    }
    if (IsRetrying(stage)) {
      return {"retrying", fmt::format("try {} is due {}; the last failed: {}",
                                      pending_->failures + 1, due, pending_->last_error)};
    }
    if (IsPending(stage) && lane_->looping()) {
      return {"looping",
              "it keeps causing itself without a delay, so it is backed off; due " + due};
    }
    const double chance = *Chance(stage);
    if (chance == 0) return {"lostDraw", "it has no chance against the weights of other matches"};
    for (const stage::Contender& rival : contest_.contenders) {
      if (IsPending(stage) || !IsPending(rival.evaluation.active())) continue;
      return {"lostDraw", fmt::format("\"{}\" won, and is due {}; its own chance was {:.3g}%",
                                      rival.evaluation.stage().name, due, 100 * chance)};
    }
    if (std::optional<Verdict> verdict = JudgeWrites(writes)) return *std::move(verdict);
    if (IsPending(stage)) return {"pending", "it matches, and is due " + due};
    std::string when = "at once";
    if (!delay.is_null() && delay["max"] != "0s") {
      when = delay["min"] == delay["max"]
                 ? fmt::format("after {}", delay["min"].str())
                 : fmt::format("after {} to {}", delay["min"].str(), delay["max"].str());
    }
    if (chance == 1) return {"fires", "it matches, and runs " + when};
    return {"mayFire", fmt::format("it has a {:.3g}% chance in the draw, and then runs {}",
                                   100 * chance, when)};
  }

  Engine& engine_;
  const schema::Catalog& catalog_;
  Stages stages_;
  const stage::Lane* lane_;
  const stage::Occasion& occasion_;
  std::string unmanaged_;
  std::optional<stage::Lane::Progress> pending_;
  stage::Contest contest_;
};

Value Concluded(const Value& details, std::string_view name, const Verdict& verdict) {
  return details.With("name", name).With("verdict", verdict.code).With("reason", verdict.reason);
}

Value Concluded(const Value& details, const stage::Stage& stage, const Verdict& verdict) {
  return Concluded(details, stage.name, verdict)
      .With("place", PlaceOf(stage, {"metadata", "name"}))
      .With("lane", stage.lane)
      .With("priority", stage.priority.value_or(0));
}

// The Stages that name the kind, but which its scheduler never sees.
std::vector<Value> Bystanders(const Engine& engine, const KindRef& kind) {
  std::vector<Value> all;
  for (const stage::StagePtr& stage : engine.stages().ignored()) {
    if (stage->kind != kind) continue;
    all.push_back(Concluded(
        {}, *stage,
        {"noSelector", "without one it is ignored; \"selector: {}\" matches every object"}));
  }
  for (const auto& [name, active] : engine.stages().stages()) {
    const stage::Stage& stage = active->stage();
    if (stage.kind.kind != kind.kind || stage.kind == kind) continue;
    all.push_back(
        Concluded({}, stage,
                  {"noMatch", fmt::format("it is for {}, but the object's apiVersion is {}",
                                          stage.kind.ToString(), kind.api_version)}));
  }
  if (!engine.cluster_stages()) return all;
  for (const auto& [name, known] : engine.cluster_stages()->known()) {
    if (known.stage || known.spec["resourceRef"]["kind"].str() != kind.kind) continue;
    all.push_back(Concluded({}, name, {"invalid", known.errors}));
  }
  return all;
}

}  // namespace

Value Explain(Engine& engine, const Value& object, const schema::Catalog& catalog) {
  const KindRef kind = KindRef::Of(object);
  const ObjectKey key = ObjectKey::Of(object);
  const stage::Scheduler* scheduler = engine.stages().FindScheduler(kind);
  const Value cached = scheduler != nullptr ? scheduler->objects().Find(key) : Value();
  const bool is_cached = !cached.is_null() && ObjectView(cached).uid() == ObjectView(object).uid();
  const Value& target = is_cached ? cached : object;
  const std::string unmanaged = engine.kubelet().WhyUnmanaged(kind, target);

  std::vector<Value> stages = Bystanders(engine, kind);
  if (scheduler != nullptr) {
    PassingReader reader;
    const stage::Occasion occasion = scheduler->OccasionFor(target, reader);
    for (const auto& [name, members] : scheduler->lanes()) {
      LaneExplainer lane(engine, catalog, members,
                         is_cached ? scheduler->FindLane(key, name) : nullptr, occasion,
                         unmanaged.empty() ? "" : "the object is not staged: " + unmanaged);
      for (stage::ActiveStage* member : members) {
        const auto [details, verdict] = lane.Explain(*member);
        stages.push_back(Concluded(details, member->stage(), verdict));
      }
    }
  }
  std::ranges::stable_sort(stages, {}, [](const Value& stage) {
    return std::pair(std::ranges::find(kVerdicts, stage["verdict"].str()), stage["name"].str());
  });
  const Value explanation = Value::Object(
      {{"object", Value::Object({{"apiVersion", kind.api_version},
                                 {"kind", kind.kind},
                                 {"namespace", key.ns},
                                 {"name", key.name},
                                 {"resourceVersion", ObjectView(target).resource_version()}})},
       {"time", FormatTime(engine.runtime().executor().Now())},
       {"stages", Value::Array(stages)}});
  return unmanaged.empty() ? explanation : explanation.With("unmanaged", unmanaged);
}

}  // namespace kstage
