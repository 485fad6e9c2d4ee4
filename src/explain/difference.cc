#include "explain/difference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "kube/object.h"
#include "value/json.h"

namespace kstage {
namespace {

// A list as an object, if every item has a type or a name of its own; otherwise null.
Value ByItemName(const Value& list) {
  for (const std::string_view key : {"name", "type"}) {
    std::vector<Value::Member> members;
    for (const Value& item : list.items()) {
      if (item[key].is_string()) members.emplace_back(item[key].str(), item);
    }
    Value named = Value::Object(members);
    if (named.size() == list.size() && (list.is_array() || list.is_null())) return named;
  }
  return {};
}

void Compare(const std::string& path, const Value& before, const Value& after,
             std::vector<FieldChange>& changes);

void CompareMembers(const std::string& path, const Value& before, const Value& after, bool items,
                    std::vector<FieldChange>& changes) {
  std::set<std::string_view> keys;
  for (const Value* side : {&before, &after}) {
    for (const Value& key : side->keys()) keys.insert(key.str());
  }
  if (path == "metadata") {
    for (const auto* key : {"resourceVersion", "generation", "managedFields"}) keys.erase(key);
  }
  for (const std::string_view key : keys) {
    const bool bracketed = items || key.find_first_of("./") != std::string_view::npos;
    Compare(bracketed ? fmt::format("{}[{}]", path, key)
                      : fmt::format("{}{}{}", path, path.empty() ? "" : ".", key),
            before[key], after[key], changes);
  }
}

void Compare(const std::string& path, const Value& before, const Value& after,
             std::vector<FieldChange>& changes) {
  if (before == after) return;
  const auto map_like = [](const Value& value) { return value.is_object() || value.is_null(); };
  if (!before.empty() || !after.empty()) {
    if (map_like(before) && map_like(after))
      return CompareMembers(path, before, after, false, changes);
    const Value old_items = ByItemName(before);
    const Value new_items = ByItemName(after);
    if (old_items.is_object() && new_items.is_object() && old_items != new_items) {
      return CompareMembers(path, old_items, new_items, true, changes);
    }
  }
  changes.push_back({path, before, after});
}

std::string Brief(const Value& value) {
  constexpr size_t kLongest = 60;
  return Abridged(value.is_string() ? std::string(value.str()) : ToJson(value), kLongest);
}

// What a reader of `kubectl get` would notice.
std::vector<std::string> Headlines(const Value& before, const Value& after) {
  std::vector<std::string> parts;
  const ObjectView was(before);
  const ObjectView is(after);
  if (is.terminating() && !was.terminating()) parts.emplace_back("terminating");
  if (const Value& phase = is.status()["phase"];
      phase.is_string() && phase != was.status()["phase"]) {
    const std::string_view old_phase = was.status()["phase"].str();
    parts.push_back(fmt::format("{}{}{}", old_phase, old_phase.empty() ? "" : " → ", phase.str()));
  }
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    const Value old_statuses = ByItemName(was.status()[list]);
    for (const Value& status : is.status()[list].items()) {
      const Value& state = status["state"];
      if (state.values().empty() || state == old_statuses[status["name"].str()]["state"]) continue;
      const std::string_view reason = state.values()[0]["reason"].str();
      if (reason.empty() && !parts.empty()) continue;
      parts.push_back(fmt::format("{} {}", status["name"].str(),
                                  reason.empty() ? state.keys()[0].str() : reason));
    }
  }
  const bool ready_changed = is.readiness().status() != was.readiness().status();
  for (const Value& item : is.conditions().items()) {
    const ConditionView condition(item);
    const std::string_view type = condition.type();
    if (condition.status() == was.condition(type).status() || (ready_changed && type != "Ready"))
      continue;
    parts.push_back(fmt::format("{}={}", type, condition.status()));
  }
  if (const Value& ip = is.status()["podIP"]; ip.is_string() && ip != was.status()["podIP"]) {
    parts.push_back(fmt::format("IP {}", ip.str()));
  }
  if (is.kind() == "Node" && is.status()["images"] != was.status()["images"]) {
    std::vector<std::string_view> names;
    for (const Value& image : is.status()["images"].items())
      names.push_back(image["names"].at(0).str());
    parts.push_back("images: " + Brief(fmt::to_string(fmt::join(names, ", "))));
  }
  return parts;
}

}  // namespace

std::vector<FieldChange> Difference(const Value& before, const Value& after) {
  std::vector<FieldChange> changes;
  Compare("", before, after, changes);
  return changes;
}

std::string Summarize(const Value& before, const Value& after) {
  constexpr size_t kMostParts = 4;
  if (after.is_null()) return "deleted";
  if (before.is_null()) return "created";
  std::vector<std::string> parts = Headlines(before, after);
  if (parts.empty()) {
    for (const FieldChange& change : Difference(before, after)) {
      if (change.path.ends_with("Time") && ParseTime(change.after.str())) continue;
      parts.push_back(change.after.is_null()
                          ? change.path + " removed"
                          : fmt::format("{}={}", change.path, Brief(change.after)));
    }
  }
  if (parts.empty()) return "timestamps only";
  if (parts.size() > kMostParts) {
    parts[kMostParts - 1] = fmt::format("and {} more", parts.size() - kMostParts + 1);
    parts.resize(kMostParts);
  }
  return Printable(fmt::to_string(fmt::join(parts, ", ")));
}

}  // namespace kstage
