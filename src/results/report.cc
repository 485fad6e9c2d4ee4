#include "results/report.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ranges>

#include "explain/difference.h"
#include "value/json.h"

namespace kstage {

namespace embedded_files {
std::string_view ReportPage();
}

namespace {

// About 100 MB, which a browser still opens.
constexpr size_t kMostMarks = 1'000'000;

// The word that colours an object's row.
Value StateOf(const Value& object) {
  const ObjectView view(object);
  if (object.is_null()) return {};
  if (view.terminating()) return "Terminating";
  const Value& phase = view.status()["phase"];
  const bool has_phase = phase.is_string() && view.kind() != "Node";
  if (has_phase && phase != "Running") return phase;
  for (const std::string_view type : {"Failed", "Complete", "Ready", "Available"}) {
    const ConditionView condition = view.condition(type);
    if (condition.is_true()) return has_phase ? phase : Value(type);
    if (!condition.status().empty() && (type == "Ready" || type == "Available")) return "NotReady";
  }
  return has_phase ? phase : Value("");
}

Value FieldsOf(const Value& before, const Value& after) {
  if (after.is_null()) return Value::Array();
  if (before.is_null()) return Value::Array({Value::Array({"", before, after})});
  std::vector<Value> fields;
  for (const FieldChange& change : Difference(before, after)) {
    fields.push_back(Value::Array({change.path, change.before, change.after}));
  }
  return Value::Array(fields);
}

// Writes each distinct value once, into a list in which a list or an object names its parts by
// their places. An object is {"k": its keys' place, "v": [its values' places]}.
class ValueTable {
 public:
  size_t Add(const Value& value) {
    if (const auto known = places_.find(value); known != places_.end()) return known->second;
    std::string text;
    if (value.is_array()) {
      text = AddAll(value.items());
    } else if (value.is_object()) {
      const size_t keys = Add(Value::Array(value.keys()));
      text = fmt::format(R"({{"k":{},"v":{}}})", keys, AddAll(value.values()));
    } else {
      // Inside a script element, "<" could end the element or start a comment.
      text = absl::StrReplaceAll(ToJson(value), {{"<", "\\u003c"}});
    }
    json_ += (json_.empty() ? "" : ",") + text;
    return places_.emplace(value, places_.size()).first->second;
  }

  std::string Json() const { return "[" + json_ + "]"; }

 private:
  std::string AddAll(std::span<const Value> parts) {
    std::string text;
    for (const Value& part : parts) text += fmt::format("{}{}", text.empty() ? "" : ",", Add(part));
    return "[" + text + "]";
  }

  absl::flat_hash_map<Value, size_t> places_;
  std::string json_;
};

}  // namespace

Report::Report(const Executor& clock, EmbeddedCluster& cluster)
    : clock_(clock), start_(clock.Now()) {
  for (const Value& object : cluster.Objects()) OnChange({}, object);
  for (Row& row : rows_) row.marks[0].summary = "loaded";
  cluster.Observe(std::bind_front(&Report::OnChange, this));
}

Report::Mark* Report::AddMark(const Value& object) {
  const int64_t now = (clock_.Now() - start_) / 1ms;
  if (++marks_ > kMostMarks) {
    if (full_since_.is_null()) full_since_ = now;
    return nullptr;
  }
  const auto [place, added] = row_of_uid_.try_emplace(ObjectView(object).uid(), rows_.size());
  if (added) rows_.push_back({object["kind"], ObjectKey::Of(object)});
  return &rows_[place->second].marks.emplace_back(now);
}

void Report::OnChange(const Value& before, const Value& after) {
  const Value& object = after.is_null() ? before : after;
  if (object["kind"] == "Event") return;
  Mark* mark = AddMark(object);
  if (mark == nullptr) return;
  mark->version = ObjectView(after).resource_version();
  mark->state = StateOf(after);
  mark->summary = Summarize(before, after);
  mark->fields = FieldsOf(before, after);
}

void Report::OnFiring(const stage::Firing& firing) {
  const auto sign = [&](Mark& mark) {
    mark.stage = firing.stage.name;
    if (!firing.cause.is_null()) mark.cause = ObjectView(firing.cause).Describe();
  };
  bool changed_target = false;
  for (const Change& change : firing.changes) {
    const Value& uid = ObjectView(change.after.is_null() ? change.before : change.after).uid();
    const auto row = row_of_uid_.find(uid);
    if (row == row_of_uid_.end()) continue;
    auto marks = rows_[row->second].marks | std::views::reverse;
    const auto mark =
        std::ranges::find(marks, ObjectView(change.after).resource_version(), &Mark::version);
    if (mark != marks.end()) sign(*mark);
    changed_target |= uid == ObjectView(firing.target).uid();
  }
  if (changed_target) return;
  Mark* mark = AddMark(firing.target);
  if (mark == nullptr) return;
  const std::vector<Mark>& marks = rows_[row_of_uid_.at(ObjectView(firing.target).uid())].marks;
  mark->state = marks.size() > 1 ? marks[marks.size() - 2].state : StateOf(firing.target);
  mark->summary = "fired, and left this object as it was";
  mark->fields = Value::Array();
  sign(*mark);
}

std::string Report::Html(std::string_view summary) const {
  std::vector<Value> rows;
  for (const Row& row : rows_) {
    std::vector<Value> marks;
    marks.reserve(row.marks.size());
    for (const Mark& mark : row.marks) {
      marks.push_back(Value::Array(
          {mark.milliseconds, mark.state, mark.summary, mark.stage, mark.cause, mark.fields}));
    }
    rows.push_back(Value::Array({row.kind, row.key.ToString(), Value::Array(marks)}));
  }
  ValueTable table;
  table.Add(Value::Object({{"start", FormatTime(start_)},
                           {"length", (clock_.Now() - start_) / 1ms},
                           {"fullSince", full_since_},
                           {"summary", summary},
                           {"rows", Value::Array(rows)}}));
  constexpr std::string_view kSlot = "@DATA@";
  std::string page(embedded_files::ReportPage());
  return page.replace(page.find(kSlot), kSlot.size(), table.Json());
}

}  // namespace kstage
