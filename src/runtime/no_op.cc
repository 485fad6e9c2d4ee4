#include "runtime/no_op.h"

#include <algorithm>
#include <vector>

#include "patch/patch.h"
#include "schema/catalog.h"
#include "schema/normalize.h"
#include "value/json.h"

namespace kstage {
namespace {

// The part of `value` that one key of a FieldsV1 set names, or null.
const Value* Owned(std::string_view key, const Value& value) {
  if (key.starts_with("f:")) return value.Find(key.substr(2));
  if (key.size() < 2) return nullptr;
  const Result<Value> wanted = ParseJson(key.substr(2));
  if (!wanted) return nullptr;
  for (const Value& item : value.items()) {
    // A key field that the item lacks is one that the server has defaulted.
    const auto agrees = [&](const Value& name) {
      return !item.has(name.str()) || item[name.str()] == (*wanted)[name.str()];
    };
    if (key[0] == 'k' ? std::ranges::all_of(wanted->keys(), agrees) : item == *wanted) return &item;
  }
  return nullptr;
}

bool HasAll(const Value& fields, const Value& value) {
  for (const auto& [key, nested] : fields.members()) {
    if (key == ".") continue;
    const Value* part = Owned(key, value);
    if (part == nullptr || !HasAll(nested, *part)) return false;
  }
  return true;
}

// An apply also removes the fields that its manager set before and no longer names.
bool DropsFields(const Write& write, const Value& object) {
  return std::ranges::any_of(object["metadata"]["managedFields"].items(), [&](const Value& entry) {
    return entry["manager"].str() == write.field_manager && entry["operation"].str() == "Apply" &&
           entry["subresource"].str() == write.subresource &&
           !HasAll(entry["fieldsV1"], write.body);
  });
}

// Whether the server stores the value as it is given. It may drop or default a zero, and it writes
// times and quantities in its own way.
bool IsKeptAsGiven(const Value& value, const schema::Type* type) {
  if (value.is_string())
    return !value.str().empty() && (type == nullptr || type->kind == schema::Type::Kind::kString);
  return value.integer() != 0 && (type == nullptr || type->kind == schema::Type::Kind::kInt);
}

// Most writes give some plain field a new value, which is seen without applying the patch.
bool SetsPlainField(const Value& patch, const Value& object, const schema::Type* type) {
  for (size_t i = 0; i < patch.keys().size(); ++i) {
    const Value& key = patch.keys()[i];
    const Value& value = patch.values()[i];
    if (key.str().starts_with('$')) return false;  // A directive, which sorts before the fields.
    const Value* found = object.FindKey(key);
    const Value& old = found != nullptr ? *found : Value::Null();
    if (old == value || value.is_array()) continue;
    const schema::Type* member = type != nullptr ? type->MemberType(key.str()) : nullptr;
    if (value.is_object() ? SetsPlainField(value, old, member) : IsKeptAsGiven(value, member))
      return true;
  }
  return false;
}

bool PatchChangesNothing(const Write& write, const Value& object) {
  if (!write.subresource.empty() && write.subresource != "status") return false;
  const schema::Type* type = schema::Catalog::Builtin().FindType(write.kind);
  if (SetsPlainField(write.body, object, type)) return false;
  Result<Value> patched = ApplyPatch(write.patch_type, object, write.body, type);
  if (patched && *patched != object && type != nullptr) {
    patched = schema::Normalize(*patched, type, object, schema::UnknownFields::kKeep);
  }
  if (!patched || *patched != object) return false;
  return write.patch_type != PatchType::kApply || !DropsFields(write, object);
}

}  // namespace

Value FinalizersAfter(const Write& write, const Value& object) {
  std::vector<Value> finalizers;
  if (!write.body["empty"].boolean()) {
    for (const Value& finalizer : ObjectView(object).finalizers()) {
      if (!std::ranges::contains(write.body["remove"].items(), finalizer)) {
        finalizers.push_back(finalizer);
      }
    }
  }
  for (const Value& finalizer : write.body["add"].items()) {
    if (!std::ranges::contains(finalizers, finalizer)) finalizers.push_back(finalizer);
  }
  return Value::Array(finalizers);
}

bool AwaitsRemoval(const Value& object) {
  const ObjectView view(object);
  return view.terminating() && view.finalizers().empty() &&
         view.metadata()["deletionGracePeriodSeconds"].integer() == 0 &&
         (view.kind() != kNamespace.kind || view.spec()["finalizers"].empty());
}

bool ChangesNothing(const Write& write, const Value& object) {
  const ObjectView view(object);
  switch (write.action) {
    case Write::Action::kPatch:
    case Write::Action::kUpsert:
      return PatchChangesNothing(write, object);
    case Write::Action::kFinalizers:
      return FinalizersAfter(write, object) == Value::Array(view.finalizers());
    case Write::Action::kDelete: {
      // Deleting again can still shorten a grace period.
      const Value& asked = write.body["gracePeriodSeconds"];
      return view.terminating() && !AwaitsRemoval(object) &&
             (asked.is_null() ||
              asked.integer() >= view.metadata()["deletionGracePeriodSeconds"].integer());
    }
    case Write::Action::kCreate:
    case Write::Action::kEvent:
      break;
  }
  return false;
}

}  // namespace kstage
