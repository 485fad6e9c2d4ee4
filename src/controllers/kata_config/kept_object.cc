#include "controllers/kata_config/kept_object.h"

#include <algorithm>
#include <string>
#include <utility>

namespace kstage::kata {
namespace {

// Whether `actual` is `wanted`, but for fields that the server or a user has added.
bool Covers(const Value& actual, const Value& wanted) {
  if (wanted.is_array()) return std::ranges::equal(actual.items(), wanted.items(), Covers);
  if (!wanted.is_object()) return actual == wanted;
  return std::ranges::all_of(wanted.keys(), [&](const Value& key) {
    return Covers(actual[key.str()], wanted[key.str()]);
  });
}

// The merge patch that makes `actual` cover `wanted`; null if it does already.
Value Repair(const Value& actual, const Value& wanted, bool in_selector = false) {
  Value patch;
  for (const auto& [key, value] : wanted.members()) {
    if (value.is_object()) {
      const Value nested = Repair(actual[key], value, in_selector || key.ends_with("Selector"));
      if (!nested.is_null()) patch = patch.With(key, nested);
    } else if (in_selector ? actual[key] != value : !Covers(actual[key], value)) {
      patch = patch.With(key, value);
    }
  }
  for (const Value& key : actual.keys()) {
    if (in_selector && !wanted.has(key.str())) patch = patch.With(key.str(), {});
  }
  return patch;
}

// A RuntimeClass's handler, or a DaemonSet's selector.
bool TouchesImmutableField(const Value& patch) {
  return patch.has("handler") || patch["spec"].has("selector");
}

std::shared_ptr<Collection> OpenHomeOf(ObjectView object, Cache& cache) {
  return cache.Open(KindRef::Of(object.object()), {.ns = std::string(object.ns())});
}

Value WithoutStatus(const Value& object) {
  return object.Without("status")
      .WithoutPath({"metadata", "resourceVersion"})
      .WithoutPath({"metadata", "managedFields"});
}

}  // namespace

KeptObject::KeptObject(Cache& cache, Value manifest)
    : manifest_(std::move(manifest)),
      collection_(OpenHomeOf(ObjectView(manifest_), cache)),
      by_name_(collection_,
               {.keys =
                    [name = manifest_["metadata"]["name"]](const Value& object, const Index&) {
                      return std::vector<Value>(object["metadata"]["name"] == name ? 1 : 0);
                    },
                .projection = WithoutStatus}) {}

const Value& KeptObject::Get(Reader& reader) {
  const Index::Bucket& found = by_name_.Lookup({}, reader);
  if (found.empty()) return Value::Null();
  creation_unconfirmed_ = false;
  return found.begin()->second;
}

void KeptObject::Keep(const Value& wanted, Reader& reader, std::vector<Write>& writes) {
  const Value& actual = Get(reader);
  if (actual.is_null()) {
    creation_unconfirmed_ = true;
    return writes.push_back(Write::To(wanted, Write::Action::kCreate, wanted));
  }
  const Value patch = Repair(actual, wanted);
  if (TouchesImmutableField(patch)) {
    writes.push_back(Write::To(actual, Write::Action::kDelete));
  } else if (!patch.is_null()) {
    writes.push_back(Write::To(actual, Write::Action::kPatch, patch));
  }
}

void KeptObject::Remove(Reader& reader, std::vector<Write>& writes) {
  if (Get(reader).is_null() && !creation_unconfirmed_) return;
  writes.push_back(Write::To(manifest_, Write::Action::kDelete));
}

}  // namespace kstage::kata
