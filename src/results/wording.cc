#include "results/wording.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "results/outcome.h"
#include "results/timeline.h"
#include "value/json.h"

namespace kstage::results {
namespace {

enum class Unit { kNumber, kSeconds, kShare };

struct Figure {
  std::string name;
  std::vector<std::string> path;
  Unit unit = Unit::kNumber;
  bool for_groups = false;

  // A phase that no pod ends in is not listed.
  Value In(const Value& outcome) const {
    Value value = outcome;
    for (const std::string& key : path) value = value[key];
    return value.is_null() && path[0] == "end" && outcome.has("end") ? Value(0) : value;
  }
};

std::set<std::string_view> KeysOf(Outcomes outcomes, Value::Path path) {
  std::set<std::string_view> keys;
  for (const NamedOutcome& run : outcomes) {
    const Value* value = &run.outcome;
    for (const std::string_view key : path) value = &(*value)[key];
    for (const Value& key : value->keys()) keys.insert(key.str());
  }
  return keys;
}

std::vector<Figure> FiguresOf(Outcomes outcomes) {
  using enum Unit;
  std::vector<Figure> figures;
  const auto add = [&](std::string_view name, std::string_view path, Unit unit, bool for_groups) {
    figures.push_back({std::string(name), absl::StrSplit(path, ' '), unit, for_groups});
  };
  add("Length", "seconds", kSeconds, false);
  add("Pods created", "pods created", kNumber, true);
  add("Never bound", "pods neverBound", kNumber, true);
  add("Never Ready", "pods neverReady", kNumber, false);
  add("Restarts", "pods restarts", kNumber, false);
  add("Evicted", "pods evicted", kNumber, false);
  for (const auto& [name, key] : {std::pair("Wait", "wait"), std::pair("Startup", "startup")}) {
    for (const std::string_view part : {"mean", "p50", "p90", "p99", "max"}) {
      add(fmt::format("{} {}", name, part), fmt::format("pods {} {}", key, part), kSeconds,
          *key == 'w' && (part == "p50" || part == "p99"));
    }
  }
  add("Nodes at peak", "nodes peak", kNumber, true);
  add("Node hours", "nodes hours", kNumber, false);
  add("Busy node hours", "nodes busyHours", kNumber, false);
  add("Cost", "nodes cost", kNumber, true);
  for (const std::string_view resource : KeysOf(outcomes, {"requested"}))
    add(fmt::format("Requested {}", resource), fmt::format("requested {}", resource), kShare, true);
  for (const std::string_view phase : KeysOf(outcomes, {"end", "pods"}))
    add(fmt::format("{} at the end", phase), fmt::format("end pods {}", phase), kNumber, false);
  return figures;
}

std::string Shown(const Value& figure, Unit unit) {
  if (!figure.is_number()) return "n/a";
  if (unit == Unit::kSeconds) return FormatElapsed(std::llround(figure.number() * 1000) * 1ms);
  if (unit == Unit::kNumber) return ToJson(figure);
  return fmt::format("{:.{}f}%", figure.number() * 100,
                     figure.number() > 0 && figure.number() < 0.001 ? 3 : 1);
}

std::string ShownDifference(const Value& run, const Value& other, Unit unit) {
  const Value difference = DifferenceOf(run, other);
  if (!difference.is_number()) return "n/a";
  if (difference.number() == 0) return "0";
  std::string size = Shown(std::abs(difference.number()), unit);
  if (unit == Unit::kShare) size.replace(size.size() - 1, 1, " pt");
  return (difference.number() > 0 ? "+" : "-") + size;
}

// In each of one or two outcomes, and then the difference.
std::vector<std::string> CellsOf(const Figure& figure, std::span<const Value> outcomes) {
  std::vector<std::string> cells;
  for (const Value& outcome : outcomes) cells.push_back(Shown(figure.In(outcome), figure.unit));
  if (outcomes.size() == 2)
    cells.push_back(ShownDifference(figure.In(outcomes[0]), figure.In(outcomes[1]), figure.unit));
  return cells;
}

std::vector<std::string> NamesOf(Outcomes outcomes) {
  std::vector<std::string> names;
  for (const NamedOutcome& run : outcomes) names.push_back(run.name);
  if (outcomes.size() == 2) names.emplace_back("difference");
  return names;
}

std::string NumberOf(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void AddSome(const Value& list, std::string_view noun,
             const std::function<std::string(const Value&)>& word,
             std::vector<std::string>& lines) {
  constexpr size_t kMostShown = 3;
  const size_t shown = list.size() > kMostShown + 1 ? kMostShown : list.size();
  for (const Value& item : list.items().first(shown)) lines.push_back(word(item));
  if (shown < list.size())
    lines.push_back(fmt::format("… and {} more {}", list.size() - shown, noun));
}

}  // namespace

Table FigureTable(Outcomes outcomes) {
  std::vector<Value> sides;
  for (const NamedOutcome& run : outcomes) sides.push_back(run.outcome);
  Table table{{""}};
  table[0].append_range(NamesOf(outcomes));
  for (const Figure& figure : FiguresOf(outcomes))
    table.emplace_back(1, figure.name).append_range(CellsOf(figure, sides));
  return table;
}

Table GroupTable(Outcomes outcomes) {
  const std::set<std::string_view> groups = KeysOf(outcomes, {"groups"});
  if (groups.empty()) return {};
  const std::vector<std::string> names = NamesOf(outcomes);
  Table table{{std::string(outcomes[0].outcome["groupBy"].str())}};
  for (const std::string_view group : groups) {
    for (const std::string& name : names)
      table.emplace_back(
          1, names.size() == 1 ? std::string(group) : fmt::format("{}: {}", group, name));
  }
  for (const Figure& figure : FiguresOf(outcomes)) {
    if (!figure.for_groups) continue;
    std::vector<std::string> column{figure.name};
    for (const std::string_view group : groups) {
      std::vector<Value> sides;
      for (const NamedOutcome& run : outcomes) sides.push_back(run.outcome["groups"][group]);
      column.append_range(CellsOf(figure, sides));
    }
    if (std::ranges::count(column, "n/a") == std::ssize(column) - 1) continue;
    for (size_t row = 0; row < table.size(); ++row) table[row].push_back(column[row]);
  }
  return table;
}

std::vector<std::string> Troubles(const Value& outcome) {
  const Value& end = outcome["end"];
  std::vector<std::string> lines;
  const auto count = [&](const Value& number, std::string_view noun, std::string_view what) {
    if (number.integer() > 0)
      lines.push_back(fmt::format("{}{}", NumberOf(number.integer(), noun), what));
  };
  const auto pending = [](const Value& item) {
    return fmt::format("{} left Pending: {}", NumberOf(item["count"].integer(), "pod"),
                       item["reason"].str());
  };
  const auto is_short = [](const Value& item) {
    return fmt::format("{} {}/{} has {} of {} ready", item["kind"].str(), item["namespace"].str(),
                       item["name"].str(), item["ready"].integer(), item["wanted"].integer());
  };
  const auto failed = [](const Value& item) {
    const std::string_view reason = item["reason"].str();
    return fmt::format("Job {}/{} failed{}{}", item["namespace"].str(), item["name"].str(),
                       reason.empty() ? "" : ": ", reason);
  };
  AddSome(end["pending"], "reasons for Pending pods", pending, lines);
  AddSome(end["shortWorkloads"], "short workloads", is_short, lines);
  AddSome(end["failedJobs"], "failed Jobs", failed, lines);
  count(end["pods"]["Failed"], "pod", " left Failed");
  count(end["notReady"], "pod", " left running, but not Ready");
  count(outcome["pods"]["evicted"], "pod", " evicted");
  count(outcome["pods"]["restarts"], "restart", " of containers");
  if (end["pending"].empty()) count(outcome["pods"]["neverBound"], "pod", " never got a node");
  return lines;
}

std::vector<std::string> Caveats(const Value& outcome) {
  const Value& recording = outcome["recording"];
  std::vector<std::string> lines;
  if (recording["cut"].boolean()) {
    lines.push_back(fmt::format("the recording is cut short, so this is the run up to {}",
                                Shown(outcome["seconds"], Unit::kSeconds)));
  }
  if (recording["blindSeconds"].number() > 0) {
    lines.push_back(
        fmt::format("the recorder was blind for {}; what happened then is missing, or late",
                    Shown(recording["blindSeconds"], Unit::kSeconds)));
  }
  for (const Value& note : recording["unread"].items())
    lines.push_back(fmt::format("the recording leaves out {}", note.str()));
  const Value& nodes = outcome["nodes"];
  if (nodes["cost"].is_number() && nodes["unpriced"].integer() > 0) {
    lines.push_back(fmt::format("the cost leaves out {} without a price",
                                NumberOf(nodes["unpriced"].integer(), "node")));
  }
  const Value& groups = outcome["groups"];
  if (groups.is_object() && groups.Without(kNoGroup).empty())
    lines.push_back(fmt::format("no pod or node has the label {}", outcome["groupBy"].str()));
  return lines;
}

std::vector<std::string> Gist(const Value& outcome) {
  const Value& pods = outcome["pods"];
  const Value& nodes = outcome["nodes"];
  std::vector<std::string> lines;
  if (pods["wait"]["max"].number() >= 1) {
    const auto wait = [&](std::string_view key) {
      return Shown(pods["wait"][key], Unit::kSeconds);
    };
    lines.push_back(
        fmt::format("{} of {} got a node; the wait was {} at p50, {} at p99, {} at most",
                    pods["bound"].integer(), NumberOf(pods["created"].integer(), "pod"),
                    wait("p50"), wait("p99"), wait("max")));
  }
  if (nodes["cost"].is_number()) {
    const int64_t unpriced = nodes["unpriced"].integer();
    lines.push_back(
        fmt::format("{} node hours cost {}", ToJson(nodes["hours"]), ToJson(nodes["cost"])) +
        (unpriced > 0 ? fmt::format(", with no price for {}", NumberOf(unpriced, "node")) : ""));
  }
  lines.append_range(Troubles(outcome));
  return lines;
}

}  // namespace kstage::results
