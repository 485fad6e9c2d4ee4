#include "scenario/manifest_check.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"

namespace kstage {
namespace {

using Kind = schema::Type::Kind;

// A pass of its own, since keeping track of places is slow and nearly all manifests are right.
bool HasUnknownField(const Value& value, const schema::Type* type) {
  if (type == nullptr) return false;
  if (type->kind != Kind::kStruct) {
    const auto children = type->kind == Kind::kMap ? value.values() : value.items();
    return std::ranges::any_of(children,
                               [&](auto& v) { return HasUnknownField(v, type->element); });
  }
  for (const auto& [key, child] : value.members()) {
    const schema::Field* field = type->FindField(key);
    if (field == nullptr || HasUnknownField(child, field->type)) return true;
  }
  return false;
}

void WarnOfFields(const Cursor& at, const schema::Type* type) {
  if (!HasUnknownField(at.value(), type)) return;
  for (const Cursor& item : at.items()) WarnOfFields(item, type->element);
  for (const Value& key : at.value().keys()) {
    const schema::Field* field = type->FindField(key.str());
    if (field != nullptr || type->kind == Kind::kMap) {
      WarnOfFields(at[key.str()], field != nullptr ? field->type : type->element);
      continue;
    }
    std::vector<std::string_view> names;
    names.reserve(type->fields.size());
    for (const schema::Field& known : type->fields) names.push_back(known.name.str());
    at[key.str()].WarnAtKey(fmt::format("unknown field \"{}\" is dropped", key.str()),
                            DidYouMean(key.str(), names));
  }
}

}  // namespace

void WarnOfMisspellings(const Cursor& manifest, const schema::Catalog& catalog) {
  const KindRef kind = KindRef::Of(manifest.value());
  if (const schema::KindInfo* info = catalog.Find(kind)) {
    if (info->builtin) WarnOfFields(manifest, info->type);
    return;
  }
  for (const auto& [known, info] : schema::Catalog::Builtin().kinds()) {
    const bool same_group = GroupOf(known.api_version) == GroupOf(kind.api_version);
    const bool near =
        known.kind == kind.kind
            ? same_group || !kind.api_version.contains('.')
            : same_group &&
                  ClosestWord(kind.kind, std::array<std::string_view, 1>{known.kind}).has_value();
    if (!near) continue;
    return manifest["kind"].Warn(fmt::format("{} is taken as a custom kind", kind.ToString()),
                                 fmt::format("did you mean {}?", known.ToString()));
  }
}

}  // namespace kstage
