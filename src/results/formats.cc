#include "results/formats.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "base/unicode.h"
#include "results/outcome.h"
#include "value/json.h"

namespace kstage::results {
namespace {

// The first column is set to the left, and the others to the right.
std::string Aligned(Table table) {
  std::vector<size_t> widths(table[0].size());
  for (auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], CountCharacters(row[i]));
    }
  }
  std::string text;
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - CountCharacters(row[i]), ' ');
      text += i == 0 ? row[i] + padding : "  " + padding + row[i];
    }
    text += '\n';
  }
  return text;
}

std::string TroublesOf(const NamedOutcome& run, bool named) {
  constexpr size_t kMostWarnings = 5;
  const std::string place = named ? " in " + Printable(run.name) : "";
  const std::vector<std::string> troubles = Troubles(run.outcome);
  std::string text = troubles.empty() ? fmt::format("\nNothing ended badly{}.\n", place)
                                      : fmt::format("\nEnded badly{}:\n", place);
  text += AsLines(troubles, "  ");
  const auto warnings = run.outcome["warnings"].items();
  for (size_t i = 0; i < std::min(warnings.size(), kMostWarnings); ++i) {
    text += fmt::format("{}{} ×{}", i == 0 ? "Warning Events: " : ", ",
                        Printable(warnings[i]["reason"].str()), warnings[i]["count"].integer());
  }
  if (!warnings.empty()) text += warnings.size() > kMostWarnings ? ", …\n" : "\n";
  return text;
}

std::string CsvText(std::string_view raw) {
  std::string text = Printable(raw);
  const size_t first = text.find_first_not_of(" \t");
  if (first != std::string::npos && std::string_view("=+-@").contains(text[first]))
    text.insert(0, "'");
  if (text.find_first_of(",;\"\t") == std::string::npos) return text;
  return "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
}

// By group, figure and item; in each run.
using CsvRows = std::map<std::array<std::string, 3>, std::array<Value, 2>>;

struct Flattener {
  void AddItem(const std::string& path, const Value& item) const {
    if (item.is_string()) return Count(path, item.str(), 1);
    if (item.has("count")) return Count(path, item["reason"].str(), item["count"].integer());
    const std::string name = fmt::format("{}/{}", item["namespace"].str(), item["name"].str());
    if (!item.has("wanted")) return Count(path, name, 1);
    for (const char* field : {"ready", "wanted"})
      rows[{group, path + "." + field, fmt::format("{} {}", item["kind"].str(), name)}][side] =
          item[field];
  }

  // A count that the other run does not list is zero there.
  void Count(const std::string& path, std::string_view item, int64_t count) const {
    auto& values = rows.try_emplace({group, path, std::string(item)}, std::array<Value, 2>{0, 0})
                       .first->second;
    values[side] = values[side].integer() + count;
  }

  void Add(const std::string& path, const Value& value) const {
    for (const Value& item : value.items()) AddItem(path, item);
    for (const auto& [key, member] : value.members()) {
      const std::string inner = path.empty() ? std::string(key) : fmt::format("{}.{}", path, key);
      if (path == "end.pods") {
        Count(inner, "", member.integer());
      } else {
        Add(inner, member);
      }
    }
    if (!value.is_array() && !value.is_object()) rows[{group, path, ""}][side] = value;
  }

  CsvRows& rows;
  std::string group;
  size_t side;
};

}  // namespace

std::string AsLines(std::span<const std::string> lines, std::string_view indent) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", indent, Printable(line));
  return text;
}

std::string AsText(Outcomes outcomes) {
  std::string text = Aligned(FigureTable(outcomes));
  if (Table groups = GroupTable(outcomes); !groups.empty())
    text += "\n" + Aligned(std::move(groups));
  for (const NamedOutcome& run : outcomes) {
    text += TroublesOf(run, outcomes.size() > 1);
    text += AsLines(Caveats(run.outcome), "Note: ");
  }
  return text;
}

std::string AsJson(Outcomes outcomes) {
  Value whole = outcomes[0].outcome;
  if (outcomes.size() == 2) {
    const Value& other = outcomes[1].outcome;
    whole = Value::Object(
        {{"run", whole}, {"other", other}, {"difference", DifferenceOf(whole, other)}});
  }
  // JSON lets DEL stand as it is, and has no escape of the form that Printable gives it.
  return Printable(absl::StrReplaceAll(ToPrettyJson(whole), {{"\x7f", "\\u007f"}}) + "\n",
                   /*keep_newlines=*/true);
}

std::string AsCsv(Outcomes outcomes) {
  CsvRows rows;
  for (size_t side = 0; side < outcomes.size(); ++side) {
    const Value& outcome = outcomes[side].outcome;
    Flattener{rows, "", side}.Add("", outcome.Without("groups").Without("groupBy"));
    for (const auto& [group, figures] : outcome["groups"].members())
      Flattener{rows, fmt::format("{}={}", outcome["groupBy"].str(), group), side}.Add("", figures);
  }
  const bool compares = outcomes.size() == 2;
  const auto cell = [](const Value& value) { return value.is_null() ? "," : "," + ToJson(value); };
  std::string text =
      compares ? "group,figure,item,run,other,difference\n" : "group,figure,item,run\n";
  for (const auto& [names, values] : rows) {
    text += CsvText(names[0]) + "," + CsvText(names[1]) + "," + CsvText(names[2]) + cell(values[0]);
    if (compares) text += cell(values[1]) + cell(DifferenceOf(values[0], values[1]));
    text += '\n';
  }
  return text;
}

}  // namespace kstage::results
