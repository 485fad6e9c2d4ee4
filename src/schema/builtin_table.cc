#include "schema/builtin_table.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "value/json.h"

namespace kstage::embedded_files {
std::string_view BuiltinKinds();
std::string_view NewerFields();
}  // namespace kstage::embedded_files

namespace kstage::schema {
namespace {

using Kind = Type::Kind;

constexpr std::pair<std::string_view, Kind> kScalars[] = {
    {"any", Kind::kAny},
    {"string", Kind::kString},
    {"integer", Kind::kInt},
    {"number", Kind::kNumber},
    {"boolean", Kind::kBool},
    {"Time", Kind::kTime},
    {"MicroTime", Kind::kMicroTime},
    {"Quantity", Kind::kQuantity},
    {"IntOrString", Kind::kIntOrString},
};

// What follows `prefix` in the first word that starts with it.
std::optional<std::string_view> Option(std::span<const std::string_view> words,
                                       std::string_view prefix) {
  for (const std::string_view word : words) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return std::nullopt;
}

}  // namespace

const BuiltinTable& BuiltinTable::Get() {
  // Never destroyed, so that it may outlive the intern table.
  static const auto* const table = new BuiltinTable();
  return *table;
}

std::string_view BuiltinTable::Release() {
  const std::string_view text = embedded_files::BuiltinKinds();
  const std::string_view heading = text.substr(0, text.find(".\n"));
  return heading.substr(heading.rfind(' ') + 1);
}

BuiltinTable::BuiltinTable() {
  for (const auto& [name, kind] : kScalars) named_[name].kind = kind;
  named_["any"].atomic = true;
  Read(embedded_files::BuiltinKinds(), false);
  Read(embedded_files::NewerFields(), true);
}

const Type* BuiltinTable::FindStruct(std::string_view name) const {
  const auto found = named_.find(name);
  return found != named_.end() ? &found->second : nullptr;
}

const Type* BuiltinTable::FindBody(const KindRef& kind) const {
  const auto found = bodies_.find(kind);
  return found != bodies_.end() ? found->second : nullptr;
}

void BuiltinTable::Read(std::string_view text, bool newer) {
  Type* current = nullptr;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::vector<std::string_view> line_words = absl::StrSplit(line, ' ');
    const Words words = Words(line_words).subspan(1);
    if (line_words[0] == "struct") {
      current = TypeNamed(words[0]);
      current->kind = Kind::kStruct;
      current->name = words[0].substr(words[0].rfind('.') + 1);
      current->atomic |= words.back() == "atomic";
    } else if (line_words[0] == "kind") {
      kinds_.push_back(ReadKind(words));
    } else if (line_words[0] == "body") {
      bodies_[{std::string(words[0]), std::string(words[1])}] = TypeNamed(words[2]);
    } else if (line_words[0].empty()) {
      const auto place = std::ranges::lower_bound(
          current->fields, words[0], {}, [](const Field& field) { return field.name.str(); });
      current->fields.insert(place, ReadField(words))->newer = newer;
    }
  }
}

// Each list and map is a type of its own, as how it merges depends on the field that holds it.
Type* BuiltinTable::TypeNamed(std::string_view name) {
  const bool list = name.starts_with("[]");
  if (!list && !name.starts_with("{}")) return &named_[name];
  const Type* element = TypeNamed(name.substr(2));
  return &collections_.emplace_back(
      Type{.kind = list ? Kind::kList : Kind::kMap, .element = element, .atomic = list});
}

Field BuiltinTable::ReadField(Words words) {
  const Words options = words.subspan(3);
  Type* type = TypeNamed(words[1]);
  if (type->element != nullptr) {
    const std::optional<std::string_view> merge_key = Option(options, "merge=");
    type->merges = merge_key.has_value();
    type->merge_key = merge_key.value_or("");
    type->atomic = std::ranges::contains(options, "atomic");
    if (const auto keys = Option(options, "keys=")) type->key_fields = absl::StrSplit(*keys, ',');
  }
  Field field{.name = words[0], .type = type, .presence = Field::Presence::kOptional};
  if (words[2] == "omit") field.presence = Field::Presence::kOmitEmpty;
  if (words[2] == "always") field.presence = Field::Presence::kAlways;
  field.patch_strategy = Option(options, "strategy=").value_or("");
  field.null_when_unset = words[2] == "nullable";
  if (const auto json = Option(options, "default=")) field.default_value = ParseJson(*json).value();
  return field;
}

KindInfo BuiltinTable::ReadKind(Words words) {
  const Words options = words.subspan(4);
  Resource resource{.api_version = std::string(words[0]),
                    .kind = std::string(words[1]),
                    .plural = std::string(words[2]),
                    .namespaced = std::ranges::contains(options, "namespaced"),
                    .has_status = std::ranges::contains(options, "status"),
                    .has_scale = std::ranges::contains(options, "scale")};
  if (const auto names = Option(options, "short=")) {
    resource.short_names = absl::StrSplit(*names, ',');
  }
  return {.resource = std::move(resource),
          .type = TypeNamed(words[3]),
          .builtin = true,
          .categories =
              absl::StrSplit(Option(options, "categories=").value_or(""), ',', absl::SkipEmpty())};
}

}  // namespace kstage::schema
