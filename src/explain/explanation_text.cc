#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "explain/clause_explanation.h"
#include "explain/explanation.h"
#include "value/json.h"

namespace kstage {
namespace {

constexpr size_t kMostWrites = 10;
constexpr size_t kMostChanges = 40;

std::string_view VerdictWords(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kWords{{
      {"mayFire", "may fire"},
      {"changesNothing", "changes nothing"},
      {"holds", "holds its lane"},
      {"lostDraw", "loses the draw"},
      {"unmanaged", "does not run"},
      {"error", "cannot be evaluated"},
      {"noMatch", "no match"},
      {"noSelector", "no selector"},
  }};
  const auto* found = std::ranges::find(kWords, code, [](const auto& pair) { return pair.first; });
  return found == kWords.end() ? code : found->second;
}

std::string_view Mark(const Value& part) {
  if (part["result"] == "error") return "!";
  return part["result"] == "pass" ? "✓" : "✗";
}

std::string Joined(const Value& strings, std::string_view separator) {
  std::vector<std::string_view> words;
  for (const Value& string : strings.items()) words.push_back(string.str());
  return fmt::to_string(fmt::join(words, separator));
}

std::string Bounds(const Value& entry) {
  const int64_t min = entry["min"].integer();
  const int64_t max = entry["max"].integer();
  if (!entry.has("max")) return min == 0 ? "any number" : fmt::format("at least {}", min);
  if (min == max) return max == 0 ? "none" : fmt::format("exactly {}", max);
  return min == 0 ? fmt::format("at most {}", max) : fmt::format("{} to {}", min, max);
}

class TextWriter {
 public:
  // Whatever an object holds, each call gives one line.
  template <typename... Args>
  void Line(int depth, fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * static_cast<size_t>(depth), ' ');
    text_ += Printable(fmt::format(format, std::forward<Args>(args)...));
    text_ += '\n';
  }

  void Stage(const Value& stage) {
    const std::string_view reason = stage["reason"].str();
    const size_t end = std::min(reason.find('\n'), reason.size());
    text_ += '\n';
    Line(0, "{}: {}: {}", stage["name"].str(), VerdictWords(stage["verdict"].str()),
         reason.substr(0, end));
    for (const auto line : std::views::split(reason.substr(end), '\n')) {
      if (!line.empty()) Line(1, "| {}", std::string_view(line));
    }
    if (stage.has("clauses")) {
      Line(1, "at {}, in lane \"{}\"{}", stage["place"].str(), stage["lane"].str(),
           stage["priority"] == 0 ? "" : fmt::format(", priority {}", stage["priority"].integer()));
    }
    for (const Value& clause : stage["clauses"].items()) Clause(1, clause);
    for (const Value& entry : stage["entries"].items()) Entry(entry);
    for (const Value& variable : stage["variables"].items()) Line(1, "{}", ValueText(variable));
    Draw(stage);
    if (stage.has("delay")) Delay(stage["delay"]);
    if (const Value& pending = stage["pending"]; !pending.is_null()) {
      Line(1, "pending since {}, due at {}", pending["since"].str(), pending["due"].str());
    }
    Each(1, stage["writes"], kMostWrites, [&](const Value& write) { Write(write); });
    if (stage.has("renderError") && !reason.contains(stage["renderError"].str())) {
      Line(1, "! {}", stage["renderError"].str());
    }
  }

  std::string Finish() && { return std::move(text_); }

 private:
  void Each(int depth, const Value& list, size_t most, const auto& write) {
    std::ranges::for_each(list.items().first(std::min(most, list.size())), write);
    if (list.size() > most) Line(depth, "and {} more; -o json lists all", list.size() - most);
  }

  void Clause(int depth, const Value& clause) {
    Line(depth, "{} {}", Mark(clause), clause["text"].str());
    bool error_shown = false;
    for (const Value& value : clause["values"].items()) {
      Line(depth + 2, "{}", ValueText(value));
      error_shown |= value["error"] == clause["error"];
    }
    if (clause.has("error") && !error_shown) Line(depth + 2, "{}", clause["error"].str());
  }

  void Entry(const Value& entry) {
    const std::string subject = fmt::format(
        "{}{} in {}", entry.has("name") ? fmt::format("extra.{}: ", entry["name"].str()) : "",
        entry["kind"].str(), entry["scope"].str());
    if (entry.has("error")) return Line(1, "! {}: {}", subject, entry["error"].str());
    const int64_t count = entry["count"].integer();
    Line(1, "{} {}: found {}, wants {}", Mark(entry), subject, count, Bounds(entry));
    const Value& index = entry["index"];
    Line(3, "index: {}{}{}; it gave {} of {}", index["scans"].boolean() ? "a scan of " : "",
         index["answers"].empty() ? "the scope" : "the scope and ",
         Joined(index["answers"], " and "), index["returned"].integer(),
         entry["objects"].integer());
    if (!index["filters"].empty()) Line(3, "then: {}", Joined(index["filters"], " and "));
    for (const Value& clause : entry["clauses"].items()) Clause(3, clause);
    if (const Value& matched = entry["matched"]; !matched.empty()) {
      const size_t unlisted = count - matched.size();
      Line(3, "matched: {}{}", Joined(matched, ", "),
           unlisted == 0 ? "" : fmt::format(" and {} more", unlisted));
    }
    for (const Value& miss : entry["nearMisses"].items()) {
      Line(3, "near miss: {}", miss["object"].str());
      if (!miss["inScope"].boolean()) Line(4, "✗ outside the scope, {}", entry["scope"].str());
      for (const Value& clause : miss["clauses"].items()) Clause(4, clause);
    }
  }

  void Draw(const Value& stage) {
    if (stage["draw"].size() < 2) return;
    std::vector<std::string> entrants;
    for (const Value& entrant : stage["draw"].items()) {
      const int64_t weight = entrant["weight"].integer();
      entrants.push_back(fmt::format("{} {:.3g}% ({})", entrant["stage"].str(),
                                     100 * entrant["chance"].number(),
                                     weight < 0 ? "no weight" : fmt::format("weight {}", weight)));
    }
    Line(1, "draw: {}", fmt::join(entrants, ", "));
    if (stage.has("weightFrom")) Line(3, "weightFrom: {}", ValueText(stage["weightFrom"]));
  }

  void Delay(const Value& delay) {
    Line(1, "delay: {}{}", delay["min"].str(),
         delay["min"] == delay["max"] ? "" : fmt::format(" to {}", delay["max"].str()));
    for (const auto& [field, value] : delay["source"].members()) {
      Line(3, "{}: {}", field, value.is_object() ? ValueText(value) : ToJson(value));
    }
  }

  void Write(const Value& write) {
    if (const Value& event = write["event"]; !event.is_null()) {
      return Line(1, "event: {} {}: {}", event["type"].str(), event["reason"].str(),
                  event["message"].str());
    }
    Line(1, "{} {}{}{}", write["action"].str(), write["object"].str(),
         write.has("subresource") ? fmt::format(" ({})", write["subresource"].str()) : "",
         write["changesNothing"].boolean() ? ": changes nothing" : "");
    if (write.has("error")) Line(3, "! {}", write["error"].str());
    for (const Value& note : write["notes"].items()) Line(3, "! {}", note.str());
    Each(3, write["changes"], kMostChanges, [&](const Value& change) { Change(change); });
  }

  void Change(const Value& change) {
    const std::string_view path = change["path"].str();
    if (change["before"].is_null()) return Line(3, "+ {}: {}", path, ToJson(change["after"]));
    if (change["after"].is_null()) return Line(3, "- {}: {}", path, ToJson(change["before"]));
    Line(3, "~ {}: {} → {}", path, ToJson(change["before"]), ToJson(change["after"]));
  }

  std::string text_;
};

}  // namespace

std::string ExplanationText(const Value& explanation) {
  const Value& object = explanation["object"];
  TextWriter writer;
  writer.Line(0, "{} {} at {}", object["kind"].str(),
              ObjectKey(object["namespace"].str(), object["name"].str()).ToString(),
              explanation["time"].str());
  if (explanation.has("unmanaged")) {
    writer.Line(0, "No Stage runs on it: {}.", explanation["unmanaged"].str());
  }
  if (explanation["stages"].empty()) {
    writer.Line(0, "No Stage is for {} {}.", object["apiVersion"].str(), object["kind"].str());
  }
  for (const Value& stage : explanation["stages"].items()) writer.Stage(stage);
  return std::move(writer).Finish();
}

}  // namespace kstage
