#include "patch/field_ownership.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <utility>

#include "patch/apply_merge.h"
#include "value/json.h"

namespace kstage {
namespace {

using schema::Type;

// A path is its steps as managedFields spells them ("f:name", "k:{...}", "v:..."), each followed by
// a zero byte. So the paths below one are exactly those that it is a prefix of, and sort next to
// it.
using Paths = std::set<std::string>;
using namespace std::string_view_literals;
constexpr std::string_view kMetadata = "f:metadata\0"sv;

std::string MemberPath(std::string_view parent, std::string_view key) {
  return fmt::format("{}f:{}{}", parent, key, '\0');
}

std::string ItemPath(std::string_view parent, const Value& item, const Type& list) {
  return fmt::format("{}{}:{}{}", parent, list.key_fields.empty() ? 'v' : 'k',
                     ToJson(ItemIdentity(item, list)), '\0');
}

// As in `.spec.containers[name="a"].image`.
std::string Readable(std::string_view path) {
  std::string text;
  for (const std::string_view step : absl::StrSplit(path, '\0', absl::SkipEmpty())) {
    const std::string_view name = step.substr(2);
    if (step.starts_with("f:")) text += fmt::format(".{}", name);
    if (step.starts_with("v:")) text += fmt::format("[={}]", name);
    if (!step.starts_with("k:")) continue;
    const Value keys = ParseJson(name).value_or(Value());
    char separator = '[';
    for (const auto& [key, value] : keys.members())
      text += fmt::format("{}{}={}", std::exchange(separator, ','), key, ToJson(value));
    text += ']';
  }
  return text;
}

bool CanBeOwned(std::string_view path) {
  if (path.empty() || path == "f:apiVersion\0"sv || path == "f:kind\0"sv) return false;
  if (!path.starts_with(kMetadata)) return true;
  path.remove_prefix(kMetadata.size());
  return path.starts_with("f:") && IsOwnedMetadata(path.substr(2, path.find('\0') - 2));
}

bool IsDeclared(const Type* type, std::string_view key) {
  return type != nullptr && type->FindField(key) != nullptr;
}

const Type* MemberType(const Type* type, std::string_view key) {
  return type != nullptr ? type->MemberType(key) : nullptr;
}

struct Part {
  Value leaf;  // Null for what has parts of its own.
  // Whether applying it claims it. A struct's field that only holds other parts is not claimed.
  bool claimed = true;
};
using Parts = std::map<std::string, Part>;

void Collect(const Value& value, const Type* type, const std::string& path, bool declared,
             Parts& parts) {
  const bool granular = IsGranular(value, type);
  if (CanBeOwned(path)) {
    parts[path] = {.leaf = granular ? Value() : value,
                   .claimed = !granular || !declared || (value.is_object() && value.empty())};
  }
  if (!granular) return;
  for (const Value& item : value.items()) {
    Collect(item, type->element, ItemPath(path, item, *type), false, parts);
  }
  for (const auto& [key, member] : value.members()) {
    Collect(member, MemberType(type, key), MemberPath(path, key), IsDeclared(type, key), parts);
  }
}

Parts PartsOf(const Value& object, const Type* type) {
  Parts parts;
  Collect(object, type, "", true, parts);
  return parts;
}

Paths AddedOrChanged(const Parts& before, const Parts& after) {
  Paths paths;
  for (const auto& [path, part] : after) {
    const auto old = before.find(path);
    if (old == before.end() || old->second.leaf != part.leaf) paths.insert(paths.end(), path);
  }
  return paths;
}

bool Reaches(const Paths& paths, const std::string& path) {
  const auto next = paths.lower_bound(path);
  return next != paths.end() && next->starts_with(path);
}

// Removes what one owner had and nobody has now. Owning something inside a struct's field counts
// as owning the field; inside a list item or a map entry, it does not.
struct Pruner {
  const Paths& had;
  const Paths& owned;

  bool Abandoned(const std::string& path, bool declared) const {
    if (!CanBeOwned(path)) return false;
    return declared ? Reaches(had, path) && !Reaches(owned, path)
                    : had.contains(path) && !owned.contains(path);
  }

  Value Prune(const Value& value, const Type* type, const std::string& path) const {
    if (!IsGranular(value, type) || !Reaches(had, path)) return value;
    if (value.is_array()) {
      std::vector<Value> items;
      for (const Value& item : value.items()) {
        const std::string below = ItemPath(path, item, *type);
        if (!Abandoned(below, false)) items.push_back(Prune(item, type->element, below));
      }
      return Value::Array(items);
    }
    std::vector<Value::Member> members;
    for (const auto& [key, member] : value.members()) {
      const std::string below = MemberPath(path, key);
      if (Abandoned(below, IsDeclared(type, key))) continue;
      members.emplace_back(key, Prune(member, MemberType(type, key), below));
    }
    return Value::Object(members);
  }
};

void ReadPaths(const Value& tree, const std::string& path, Paths& paths) {
  if (!path.empty() && (tree.empty() || tree.has("."))) paths.insert(path);
  for (const auto& [step, below] : tree.members()) {
    if (step != ".") ReadPaths(below, fmt::format("{}{}{}", path, step, '\0'), paths);
  }
}

// Consumes the paths that start with `prefix`.
Value WritePaths(Paths::const_iterator& next, Paths::const_iterator end, std::string_view prefix) {
  const bool itself = next != end && *next == prefix;
  if (itself) ++next;
  std::vector<Value::Member> members;
  while (next != end && next->starts_with(prefix)) {
    const std::string_view path = *next;
    const size_t stop = path.find('\0', prefix.size());
    members.emplace_back(path.substr(prefix.size(), stop - prefix.size()),
                         WritePaths(next, end, path.substr(0, stop + 1)));
  }
  if (itself && !members.empty()) members.emplace_back(".", Value::Object());
  return Value::Object(members);
}

}  // namespace

FieldOwnership::FieldOwnership(const Value& managed_fields, const Type* type) : type_(type) {
  for (const Value& entry : managed_fields.items()) {
    entries_.push_back({.owner = FieldOwner::Of(entry), .given = entry});
    ReadPaths(entry["fieldsV1"], "", entries_.back().paths);
  }
}

Value FieldOwnership::ToValue(std::string_view api_version, std::optional<Time> time) const {
  std::vector<Value> list;
  for (const auto& [owner, paths, given] : entries_) {
    if (paths.empty()) continue;
    auto next = paths.begin();
    const Value fields = WritePaths(next, paths.end(), "");
    list.push_back(given.is_null() ? owner.Entry(fields, api_version, time)
                                   : given.With("fieldsV1", fields));
  }
  return Value::Array(list);
}

Result<FieldOwnership::Applied> FieldOwnership::Apply(const FieldOwner& owner, const Value& live,
                                                      const Value& config, bool force,
                                                      const Value& inherited) {
  KSTAGE_ASSIGN(const Value merged, ApplyMerge(live, config, type_));
  Paths claimed;
  for (const auto& [path, part] : PartsOf(config, type_)) {
    if (part.claimed) claimed.insert(claimed.end(), path);
  }
  Paths owned = claimed;
  for (const Entry& entry : entries_) {
    if (entry.owner != owner) owned.insert(entry.paths.begin(), entry.paths.end());
  }
  Applied applied{.object =
                      Pruner{.had = EntryOf(owner).paths, .owned = owned}.Prune(merged, type_, "")};

  const Parts before = PartsOf(live, type_);
  const Parts after = PartsOf(applied.object, type_);
  const Paths changed = AddedOrChanged(before, after);
  const Parts takeable = PartsOf(inherited, type_);
  for (const Entry& entry : entries_) {
    if (force || entry.owner == owner) continue;
    for (const std::string& path : changed) {
      const auto part = takeable.find(path);
      const bool inherits = part != takeable.end() && before.contains(path) &&
                            before.at(path).leaf == part->second.leaf;
      if (entry.paths.contains(path) && !inherits)
        applied.conflicts.push_back({Readable(path), entry.given});
    }
  }
  if (!applied.conflicts.empty()) return applied;

  for (Entry& entry : entries_) {
    std::erase_if(entry.paths, [&](const std::string& path) {
      return changed.contains(path) || (before.contains(path) && !after.contains(path));
    });
  }
  EntryOf(owner) = {owner, std::move(claimed)};
  return applied;
}

FieldOwnership::Entry& FieldOwnership::EntryOf(const FieldOwner& owner) {
  const auto found = std::ranges::find(entries_, owner, &Entry::owner);
  return found != entries_.end() ? *found : entries_.emplace_back(owner);
}

}  // namespace kstage
