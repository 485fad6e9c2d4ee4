#include "value/yaml_skeletons.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <utility>

#include "value/yaml.h"

namespace kstage {
namespace {

constexpr size_t kMostSkeletons = 32;
constexpr size_t kLongestSkeletonText = 16 << 10;

bool StandsForItself(char c) { return c >= ' ' && c <= '~' && c != '\\'; }

// Puts "!0", "!1" and so on in place of what looks like a quoted value. False if there is one with
// an escape or a line break.
bool CutOutStrings(std::string_view text, std::string& skeleton,
                   std::vector<std::string_view>& strings) {
  skeleton.clear();
  strings.clear();
  for (size_t open = text.find('"'); open != std::string_view::npos; open = text.find('"')) {
    const size_t close = text.find('"', open + 1);
    if (close == std::string_view::npos) return false;
    const std::string_view inside = text.substr(open + 1, close - open - 1);
    if (!std::ranges::all_of(inside, StandsForItself)) return false;
    if (text.substr(close + 1).starts_with(':')) {
      skeleton += text.substr(0, close + 1);
    } else {
      absl::StrAppend(&skeleton, text.substr(0, open), "\"!", strings.size(), "\"");
      strings.push_back(inside);
    }
    text.remove_prefix(close + 1);
  }
  skeleton += text;
  return true;
}

}  // namespace

Result<Value> YamlSkeletons::Parse(std::string_view text) {
  if (text.size() > kLongestSkeletonText || !CutOutStrings(text, skeleton_, strings_))
    return ParseYaml(text);
  auto found = known_.find(skeleton_);
  if (found == known_.end()) {
    if (known_.size() == kMostSkeletons) known_.clear();
    found = known_.emplace(skeleton_, Compile(skeleton_, strings_.size())).first;
  }
  const std::optional<Part>& root = found->second;
  return root ? root->FilledWith(strings_) : ParseYaml(text);
}

// A hole that comes out as a whole value was a quoted scalar, whose content cannot change how the
// rest is read. One in a comment, a key or a longer scalar does not come out. Without tags, aliases
// and escapes, nothing else can look like a hole, or repeat one.
std::optional<YamlSkeletons::Part> YamlSkeletons::Compile(std::string_view skeleton, size_t holes) {
  if (std::cmp_not_equal(std::ranges::count(skeleton, '!'), holes) ||
      skeleton.find_first_of("*\\") != std::string_view::npos) {
    return std::nullopt;
  }
  const Result<Value> value = ParseYaml(skeleton);
  if (!value) return std::nullopt;
  std::vector<int> uses(holes);
  Part root = Part::Of(*value, uses);
  if (std::ranges::any_of(uses, [](int count) { return count != 1; })) return std::nullopt;
  return root;
}

YamlSkeletons::Part YamlSkeletons::Part::Of(const Value& value, std::vector<int>& uses) {
  Part part{.value = value};
  size_t hole = 0;
  if (value.str().starts_with('!') && absl::SimpleAtoi(value.str().substr(1), &hole) &&
      hole < uses.size()) {
    part.hole = hole;
    ++uses[hole];
  }
  const std::span<const Value> children = value.is_array() ? value.items() : value.values();
  for (size_t i = 0; i < children.size(); ++i) {
    Part child = Of(children[i], uses);
    child.position = i;
    if (child.hole || !child.varying.empty()) part.varying.push_back(std::move(child));
  }
  return part;
}

Value YamlSkeletons::Part::FilledWith(std::span<const std::string_view> strings) const {
  if (hole) return strings[*hole];
  if (varying.empty()) return value;
  const std::span<const Value> fixed = value.is_array() ? value.items() : value.values();
  absl::InlinedVector<Value, 12> children(fixed.begin(), fixed.end());
  for (const Part& child : varying) children[child.position] = child.FilledWith(strings);
  return value.is_array() ? Value::Array(children) : value.WithValues(children);
}

}  // namespace kstage
