#include "results/page.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>

#include "results/steps.h"
#include "results/wording.h"
#include "value/json.h"

namespace kstage {

namespace embedded_files {
std::string_view PageMarkup();
std::string_view PageScript();
}  // namespace embedded_files

namespace results {
namespace {

// Writes each distinct value once, into a list in which a list or an object names its parts by
// their places. An object is {"k": its keys' place, "v": [its values' places]}. The last is the
// whole.
class ValueTable {
 public:
  static std::string Of(const Value& whole) {
    ValueTable table;
    table.Add(whole);
    table.json_.back() = ']';
    return std::move(table.json_);
  }

 private:
  size_t Add(const Value& value) {
    if (const auto known = places_.find(value); known != places_.end()) return known->second;
    if (value.is_array()) {
      json_ += AddAll(value.items());
    } else if (value.is_object()) {
      const size_t keys = Add(Value::Array(value.keys()));
      json_ += fmt::format(R"({{"k":{},"v":{}}})", keys, AddAll(value.values()));
    } else if (value.str().contains('<')) {
      // Inside a script element, "<" could end the element or start a comment.
      json_ += absl::StrReplaceAll(ToJson(value), {{"<", "\\u003c"}});
    } else {
      AppendJson(value, json_);
    }
    json_ += ',';
    return places_.emplace(value, places_.size()).first->second;
  }

  std::string AddAll(std::span<const Value> parts) {
    std::string text = "[";
    for (const Value& part : parts) {
      if (text.size() > 1) text += ',';
      text += fmt::format_int(Add(part)).c_str();
    }
    return text + "]";
  }

  absl::flat_hash_map<Value, size_t> places_;
  std::string json_ = "[";
};

template <typename Texts>
Value ListOfTexts(const Texts& texts) {
  return Value::Array(std::vector<Value>(texts.begin(), texts.end()));
}

Value ListOfRows(const Table& table) {
  std::vector<Value> rows;
  rows.reserve(table.size());
  for (const auto& row : table) rows.push_back(ListOfTexts(row));
  return Value::Array(rows);
}

// Times and sums, one after the other.
Value SeriesOf(const Steps& steps, double unit = 1) {
  std::vector<Value> series;
  for (const auto& [time, sum] : steps.Points()) series.insert(series.end(), {time, sum / unit});
  return Value::Array(series);
}

Value ResourcesOf(const Run& run) {
  std::map<std::string_view, std::pair<Steps, Steps>> resources;
  for (const Run::Claim& claim : run.claims()) {
    for (const auto& [name, amount] : claim.amounts.members())
      resources[name].first.Add(claim.period, amount.number());
  }
  for (const Run::Stint& stint : run.stints()) {
    for (const auto& [name, amount] : stint.allocatable.members())
      resources[name].second.Add(stint.period, amount.number());
  }
  std::vector<Value::Member> members;
  members.reserve(resources.size());
  for (const auto& [name, steps] : resources) {
    members.emplace_back(name, Value::Object({{"requested", SeriesOf(steps.first, 1000)},
                                              {"allocatable", SeriesOf(steps.second, 1000)}}));
  }
  return Value::Object(members);
}

Value DataOf(const PageRun& shown) {
  const Run& run = shown.run;
  Steps nodes, busy, blind;
  for (const Run::Stint& stint : run.stints()) {
    nodes.Add(stint.period, 1);
    if (stint.busy) busy.Add(stint.period, 1);
  }
  for (const Period& period : run.blind()) blind.Add(period, 1);
  std::vector<Value> waits;
  for (const Run::Pod& pod : run.pods()) {
    if (pod.created != kNever && pod.bound != kNever) waits.emplace_back(pod.bound - pod.created);
  }
  return Value::Object({{"name", shown.name},
                        {"start", FormatTime(run.start())},
                        {"length", run.now()},
                        {"outcome", shown.outcome},
                        {"troubles", ListOfTexts(Troubles(shown.outcome))},
                        {"caveats", ListOfTexts(Caveats(shown.outcome))},
                        {"summary", shown.summary},
                        {"nodes", SeriesOf(nodes)},
                        {"busy", SeriesOf(busy)},
                        {"blind", SeriesOf(blind)},
                        {"resources", ResourcesOf(run)},
                        {"waits", Value::Array(waits)},
                        {"rows", shown.chronicle.Rows()},
                        {"stages", ListOfTexts(shown.chronicle.stages())},
                        {"fullSince", shown.chronicle.full_since()}});
}

}  // namespace

std::string AsPage(std::span<const PageRun> runs, bool live) {
  std::vector<NamedOutcome> outcomes;
  std::vector<Value> data, changes;
  for (const PageRun& run : runs) {
    outcomes.push_back({run.name, run.outcome});
    data.push_back(DataOf(run));
    changes.push_back(run.chronicle.Changes());
  }
  const Value overview = Value::Object({{"live", live},
                                        {"figures", ListOfRows(FigureTable(outcomes))},
                                        {"groups", ListOfRows(GroupTable(outcomes))},
                                        {"runs", Value::Array(data)}});
  // The changes are the bulk, so they come last, and are read only when someone asks for them.
  return absl::StrReplaceAll(embedded_files::PageMarkup(),
                             {{"@DATA@", ValueTable::Of(overview)},
                              {"@SCRIPT@", embedded_files::PageScript()},
                              {"@CHANGES@", ValueTable::Of(Value::Array(changes))}});
}

}  // namespace results
}  // namespace kstage
