#include "stage/lane_lint.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

namespace kstage::stage {
namespace {

// Shorter than the heartbeat of a node without a Lease, and longer than a pod takes to start.
constexpr Duration kSlow = 10s;

// The words that follow `metadata`, `spec` and `status` in a condition, such as "conditions".
std::set<std::string_view> FieldsNamedIn(const Clause& clause) {
  std::set<std::string_view> fields;
  std::string_view last;
  for (const std::string_view word :
       absl::StrSplit(clause.text, absl::ByAnyChar(" .?[]()\"'|=!<>,&"), absl::SkipEmpty())) {
    if (last == "metadata" || last == "spec" || last == "status") fields.insert(word);
    last = word;
  }
  return fields;
}

// Whether the objects that `stage` matches can be expected to pass this condition of another.
bool LetsThrough(const Clause& clause, const Stage& stage) {
  if (std::ranges::contains(stage.clauses, clause.text, &Clause::text)) return true;
  const std::set<std::string_view> fields = FieldsNamedIn(clause);
  const bool opt_in = std::holds_alternative<MetadataTest>(clause.test) ||
                      fields.contains("labels") || fields.contains("annotations");
  return !opt_in && std::ranges::none_of(stage.clauses, [&](const Clause& own) {
    return std::ranges::any_of(FieldsNamedIn(own),
                               [&](std::string_view field) { return fields.contains(field); });
  });
}

}  // namespace

const Stage* SlowRivalOf(const Stage& stage, std::span<const StagePtr> stages) {
  const Value& spec = stage.document.value()["spec"];
  const bool asks_for_draw = spec.has("lane") || spec.has("weight") || spec.has("weightFrom");
  if (!stage.has_selector || stage.lane != kMainLane || stage.priority || asks_for_draw)
    return nullptr;
  const Stage* slowest = nullptr;
  for (const StagePtr& other : stages) {
    const bool competes = other.get() != &stage && other->has_selector &&
                          other->kind == stage.kind && other->lane == kMainLane &&
                          other->priority.value_or(0) == 0;
    if (!competes || !other->entries.empty() || !other->delay ||
        other->delay->duration.fixed < kSlow ||
        (slowest != nullptr && other->delay->duration.fixed <= slowest->delay->duration.fixed)) {
      continue;
    }
    const auto passes = [&](const Clause& clause) { return LetsThrough(clause, stage); };
    if (std::ranges::all_of(other->clauses, passes)) slowest = other.get();
  }
  return slowest;
}

}  // namespace kstage::stage
