#include "results/chronicle.h"

#include <algorithm>
#include <ranges>

#include "explain/difference.h"
#include "results/recording.h"
#include "results/states.h"

namespace kstage::results {
namespace {

Value FieldsOf(const Value& before, const Value& after) {
  if (after.is_null()) return Value::Array();
  if (before.is_null()) return Value::Array({Value::Array({"", before, after})});
  std::vector<Value> fields;
  for (const FieldChange& change : Difference(before, after)) {
    fields.push_back(Value::Array({change.path, change.before, change.after}));
  }
  return Value::Array(fields);
}

Value OwnerOf(ObjectView view) {
  const OwnerView owner = view.controller();
  if (!owner.exists()) return {};
  const ObjectKey key(owner.is(kNode) ? "" : view.ns(), owner.name());
  return fmt::format("{} {}", owner.kind(), key.ToString());
}

}  // namespace

void Chronicle::Add(const Entry& entry) {
  const ObjectView view(entry.object());
  if (!view.exists()) return;
  if (view.kind() == kCoreEvent.kind) return AddWarning(entry);
  const bool found = entry.type == Entry::Type::kFound;
  const Value identity = IdentityOf(entry.object());
  if (entry.before.is_null() || !row_of_.contains(identity)) {
    row_of_[identity] = rows_.size();
    rows_.push_back({view.kind(), view.key().ToString()});
  }
  Row& row = *RowOf(identity);
  if (row.owner.is_null()) row.owner = OwnerOf(view);
  if (view.kind() == kPod.kind) row.node = PodView(entry.object()).node_name();
  row.labels = view.labels();
  row.changed |= !found;

  // A state that has lasted no time makes way.
  const Value state = StateOf(entry.after);
  if (!row.turns.empty() && row.turns[row.turns.size() - 2].integer() == entry.time)
    row.turns.resize(row.turns.size() - 2);
  if (row.turns.empty() || row.turns.back() != state)
    row.turns.insert(row.turns.end(), {entry.time, state});

  Mark* mark = AddMark(row, entry.time);
  if (mark == nullptr) return;
  mark->version = ObjectView(entry.after).resource_version();
  mark->summary = found ? "there at the start" : Summarize(entry.before, entry.after);
  mark->fields = FieldsOf(entry.before, entry.after);
}

void Chronicle::AddWarning(const Entry& entry) {
  const Value& event = entry.after;
  if (entry.type == Entry::Type::kFound || event["type"].str() != "Warning") return;
  Row* row = RowOf(event["involvedObject"]["uid"]);
  Mark* mark = row == nullptr ? nullptr : AddMark(*row, entry.time);
  if (mark == nullptr) return;
  mark->summary = fmt::format("Warning {}: {}", event["reason"].str(), event["message"].str());
  mark->fields = Value::Array();
}

Chronicle::Row* Chronicle::RowOf(const Value& identity) {
  const auto found = row_of_.find(identity);
  return found == row_of_.end() ? nullptr : &rows_[found->second];
}

Chronicle::Mark* Chronicle::AddMark(Row& row, Millis now) {
  if (room_ == 0) {
    if (full_since_.is_null()) full_since_ = now;
    return nullptr;
  }
  --room_;
  return &row.marks.emplace_back(now);
}

void Chronicle::Sign(const stage::Firing& firing, Millis now) {
  stages_.insert(firing.stage.name);
  const auto sign = [&](Mark& mark) {
    mark.stage = firing.stage.name;
    if (!firing.cause.is_null()) mark.cause = ObjectView(firing.cause).Describe();
  };
  const Value target = IdentityOf(firing.target);
  bool changed_target = false;
  for (const Change& change : firing.changes) {
    const Value identity = IdentityOf(change.after.is_null() ? change.before : change.after);
    Row* row = RowOf(identity);
    if (row == nullptr) continue;
    auto marks = row->marks | std::views::reverse;
    const auto mark =
        std::ranges::find(marks, ObjectView(change.after).resource_version(), &Mark::version);
    if (mark != marks.end()) sign(*mark);
    changed_target |= identity == target;
  }
  Row* row = changed_target ? nullptr : RowOf(target);
  Mark* mark = row == nullptr ? nullptr : AddMark(*row, now);
  if (mark == nullptr) return;
  row->changed = true;
  mark->summary = "fired, and left this object as it was";
  mark->fields = Value::Array();
  sign(*mark);
}

Value Chronicle::Rows() const {
  constexpr int kMostOwners = 8;  // They may form a ring.
  absl::flat_hash_map<Value, Value> owners;
  for (const Row& row : rows_) {
    if (!row.owner.is_null() && row.kind.str() != kPod.kind)
      owners[fmt::format("{} {}", row.kind.str(), row.name.str())] = row.owner;
  }
  std::vector<Value> rows;
  rows.reserve(rows_.size());
  for (const Row& row : rows_) {
    Value top = row.owner;
    for (int i = 0; i < kMostOwners && owners.contains(top); ++i) top = owners.at(top);
    rows.push_back(Value::Array(
        {row.kind, row.name, top, row.node, row.labels, row.changed, Value::Array(row.turns)}));
  }
  return Value::Array(rows);
}

Value Chronicle::Changes() const {
  std::vector<Value> rows;
  rows.reserve(rows_.size());
  for (const Row& row : rows_) {
    std::vector<Value> marks;
    marks.reserve(row.marks.size());
    for (const Mark& mark : row.marks)
      marks.push_back(Value::Array({mark.time, mark.summary, mark.stage, mark.cause, mark.fields}));
    rows.push_back(Value::Array(marks));
  }
  return Value::Array(rows);
}

}  // namespace kstage::results
