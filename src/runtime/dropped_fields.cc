#include "runtime/dropped_fields.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>

#include "schema/catalog.h"

namespace kstage {
namespace {

// Whether it holds nothing that Go's encoder would write.
bool IsBlank(const Value& value) {
  if (value.is_object()) return std::ranges::all_of(value.values(), IsBlank);
  return value.empty() && value.str().empty() && value.number() == 0 && !value.boolean();
}

class DropFinder {
 public:
  explicit DropFinder(const KindRef& kind) : kind_(kind) {}

  // `kept` has what the server holds at this place: one value, or one for each item of a list.
  void Compare(const Value& sent, std::span<const Value> kept, const schema::Type* type) {
    if ((!sent.is_object() && !sent.is_array()) || std::ranges::contains(kept, sent)) return;
    absl::InlinedVector<Value, 8> inner;
    if (sent.is_array()) {
      for (const Value& list : kept)
        inner.insert(inner.end(), list.items().begin(), list.items().end());
      path_.emplace_back("[]");
      for (const Value& item : sent.items())
        Compare(item, inner, type != nullptr ? type->element : nullptr);
      return path_.pop_back();
    }
    if (sent["$patch"] == "delete") return;
    for (size_t i = 0; i < sent.size(); ++i) {
      const std::string_view key = sent.keys()[i].str();
      const Value& value = sent.values()[i];
      if (value.is_null() || key.starts_with('$')) continue;
      inner.clear();
      for (const Value& object : kept) {
        if (const Value* field = object.FindKey(sent.keys()[i])) inner.push_back(*field);
      }
      const schema::Type* member = type != nullptr ? type->MemberType(key) : nullptr;
      path_.push_back(key);
      if (!inner.empty()) {
        Compare(value, inner, member);
      } else if (!IsBlank(value) || (member == nullptr && KeepsBlanks(type))) {
        Note();
      }
      path_.pop_back();
    }
  }

  std::vector<std::string> Finish() && { return std::move(found_); }

 private:
  // A blank field that is missing is one that the kind does not have, unless it is known to have
  // it.
  bool KeepsBlanks(const schema::Type* parent) const {
    return parent != nullptr
               ? parent->kind == schema::Type::Kind::kStruct
               : path_[0] != "metadata" && schema::Catalog::Builtin().FindType(kind_) == nullptr;
  }

  void Note() {
    // The server moves these into `data`.
    if (kind_.kind == "Secret" && path_[0] == "stringData") return;
    std::string text = fmt::format("{} {}", kind_.kind, path_[0]);
    for (const std::string_view step : std::span(path_).subspan(1))
      text.append(step == "[]" ? "" : ".").append(step);
    if (!std::ranges::contains(found_, text)) found_.push_back(std::move(text));
  }

  const KindRef& kind_;
  absl::InlinedVector<std::string_view, 8> path_;
  std::vector<std::string> found_;
};

// What an operation of a JSON patch sets, as a part of an object.
Value Nested(std::span<const std::string> pointer, const Value& value, const Value& stored) {
  if (pointer.empty()) return value;
  if (!stored.is_array()) {
    const std::string key = absl::StrReplaceAll(pointer[0], {{"~1", "/"}, {"~0", "~"}});
    return Value::Object({{key, Nested(pointer.subspan(1), value, stored[key])}});
  }
  // Any item that has the next step will do to tell the shape.
  const auto like = std::ranges::find_if(stored.items(), [&](const Value& item) {
    return pointer.size() > 1 && item.has(pointer[1]);
  });
  return Value::Array(
      {Nested(pointer.subspan(1), value, like != stored.items().end() ? *like : stored.at(0))});
}

}  // namespace

std::vector<std::string> DroppedFields(const Write& write, const Value& stored) {
  DropFinder finder(write.kind);
  const schema::Type* type = schema::Catalog::Builtin().FindType(write.kind);
  if (!write.body.is_array()) finder.Compare(write.body, {&stored, 1}, type);
  // A later operation may undo an earlier one, so those before a removal are passed over.
  for (const Value& operation : write.body.items() | std::views::reverse) {
    if (operation["op"] == "remove" || operation["op"] == "move") break;
    if (operation["op"] != "add" && operation["op"] != "replace") continue;
    const std::vector<std::string> pointer = absl::StrSplit(operation["path"].str(), '/');
    finder.Compare(Nested(std::span(pointer).subspan(1), operation["value"], stored), {&stored, 1},
                   type);
  }
  return std::move(finder).Finish();
}

}  // namespace kstage
