#include "patch/json_patch.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <string>
#include <vector>

#include "value/json.h"

namespace kstage {
namespace {

using Pointer = std::vector<std::string>;
using Steps = std::span<const std::string>;
enum class Edit { kAdd, kReplace, kRemove };

// Each copy can double a document, which costs no memory here but would in its JSON.
constexpr size_t kMaxCopiedBytes = 3 << 20;

Result<Pointer> ParsePointer(const Value& operation, std::string_view member) {
  const Value& text = operation[member];
  if (!text.is_string()) return Fail("{:?} must be a string", member);
  if (text.str().empty()) return Pointer();
  if (!text.str().starts_with('/')) return Fail("{:?} must start with a slash", member);
  Pointer steps = absl::StrSplit(text.str().substr(1), '/');
  for (std::string& step : steps) absl::StrReplaceAll({{"~1", "/"}, {"~0", "~"}}, &step);
  return steps;
}

Result<size_t> ParseIndex(std::string_view step, size_t size) {
  int64_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  if (error != std::errc() || end != step.end()) return Fail("{:?} is not a list index", step);
  if (index < 0) index += static_cast<int64_t>(size);
  if (index < 0 || static_cast<size_t>(index) >= size) {
    return Fail("index {} is out of range", step);
  }
  return index;
}

Result<Value> Child(const Value& parent, std::string_view step) {
  if (parent.is_array()) {
    KSTAGE_ASSIGN(const size_t index, ParseIndex(step, parent.size()));
    return parent.at(index);
  }
  if (const Value* member = parent.Find(step)) return *member;
  return Fail("there is no {:?}", step);
}

Result<Value> Read(Value value, Steps steps) {
  for (const std::string& step : steps) {
    KSTAGE_ASSIGN(value, Child(value, step));
  }
  return value;
}

Result<Value> EditChild(const Value& parent, std::string_view step, Edit edit, const Value& value) {
  if (parent.is_object()) {
    if (edit != Edit::kRemove) return parent.With(step, value);
    KSTAGE_TRY(Child(parent, step));
    return parent.Without(step);
  }
  if (!parent.is_array()) return Fail("{} cannot hold {:?}", parent.type_name(), step);
  if (edit == Edit::kAdd && step == "-") return parent.Appended(value);
  KSTAGE_ASSIGN(const size_t index, ParseIndex(step, parent.size() + (edit == Edit::kAdd ? 1 : 0)));
  std::vector<Value> items(parent.items().begin(), parent.items().end());
  if (edit == Edit::kAdd) items.insert(items.begin() + index, value);
  if (edit == Edit::kReplace) items[index] = value;
  if (edit == Edit::kRemove) items.erase(items.begin() + index);
  return Value::Array(items);
}

Result<Value> Write(const Value& document, Steps steps, Edit edit, const Value& value = {}) {
  if (steps.empty()) return value;
  if (steps.size() == 1) return EditChild(document, steps[0], edit, value);
  KSTAGE_ASSIGN(const Value child, Child(document, steps[0]));
  KSTAGE_ASSIGN(const Value edited, Write(child, steps.subspan(1), edit, value));
  return EditChild(document, steps[0], Edit::kReplace, edited);
}

Result<Value> Test(const Value& document, Steps steps, const Value& expected) {
  Value actual = document;
  if (!steps.empty()) {
    KSTAGE_ASSIGN(const Value parent, Read(document, steps.first(steps.size() - 1)));
    KSTAGE_ASSIGN(actual, parent.is_object() ? parent[steps.back()] : Child(parent, steps.back()));
  }
  // Through JSON, 1 and 1.0 are the same.
  if (actual == expected || ToJson(actual) == ToJson(expected)) return document;
  return Fail("expected {}, found {}", ToJson(expected), ToJson(actual));
}

Result<Value> Run(const Value& document, const Value& operation, size_t& copied_bytes) {
  const std::string_view op = operation["op"].str();
  KSTAGE_ASSIGN(const Pointer path, ParsePointer(operation, "path"));
  if (op == "remove") return Write(document, path, Edit::kRemove);
  if (op == "copy" || op == "move") {
    KSTAGE_ASSIGN(const Pointer from, ParsePointer(operation, "from"));
    KSTAGE_ASSIGN(const Value value, Read(document, from));
    if (op == "copy") {
      copied_bytes += ToJson(value).size();
      if (copied_bytes > kMaxCopiedBytes) return Fail("the patch copies more than 3 MiB");
      return Write(document, path, Edit::kAdd, value);
    }
    KSTAGE_ASSIGN(const Value without, Write(document, from, Edit::kRemove));
    return Write(without, path, Edit::kAdd, value);
  }
  if (op != "add" && op != "replace" && op != "test") {
    return Fail("\"op\" must be add, remove, replace, move, copy or test");
  }
  const Value* value = operation.Find("value");
  if (value == nullptr) return Fail("\"value\" is missing");
  if (op == "test") return Test(document, path, *value);
  return Write(document, path, op == "add" ? Edit::kAdd : Edit::kReplace, *value);
}

}  // namespace

Result<Value> JsonPatch(const Value& document, const Value& operations) {
  if (!operations.is_array()) {
    return Fail("a JSON patch must be a list, not {}", operations.type_name());
  }
  Value result = document;
  size_t copied_bytes = 0;
  for (const Value& operation : operations.items()) {
    Result<Value> next = Run(result, operation, copied_bytes);
    if (!next) {
      return Fail("JSON patch {:?} at {:?}: {}", operation["op"].str(), operation["path"].str(),
                  next.error().message);
    }
    result = *std::move(next);
  }
  return result;
}

}  // namespace kstage
