#include "controllers/stand_ins/label_index.h"

#include <optional>
#include <utility>

namespace kstage::stand_ins {
namespace {

std::vector<Value> LabelKeys(ObjectView object) {
  const Value ns = object.key().ns;
  std::vector<Value> keys{ns};
  for (const auto& [key, value] : object.labels().members()) {
    keys.push_back(Value::Array({ns, key, value}));
  }
  return keys;
}

}  // namespace

LabelIndex::LabelIndex(std::shared_ptr<Collection> collection,
                       std::function<Value(const Value&)> projection,
                       std::function<bool(ObjectView)> filed)
    : index_(std::move(collection),
             {.keys =
                  [filed = std::move(filed)](const Value& object, const Index&) {
                    const ObjectView view(object);
                    return !filed || filed(view) ? LabelKeys(view) : std::vector<Value>();
                  },
              .projection = std::move(projection)}) {}

std::vector<const LabelIndex::Entry*> LabelIndex::Select(const Value& ns,
                                                         const LabelSelector& selector,
                                                         Reader& reader) {
  Value rarest = ns;
  for (const LabelSelector::Requirement& requirement : selector.requirements()) {
    if (requirement.op != LabelSelector::Operator::kIn || requirement.values.size() != 1) continue;
    const Value key = Value::Array({ns, requirement.key, requirement.values[0]});
    if (index_.CountObjects(key) <= index_.CountObjects(rarest)) rarest = key;
  }
  std::vector<const Entry*> selected;
  // Neighbours by name tend to have the same labels.
  std::optional<Value> last_labels;
  bool matches = false;
  for (const Entry& entry : index_.Lookup(rarest, reader)) {
    const Value& labels = ObjectView(entry.second).labels();
    if (std::exchange(last_labels, labels) != labels) matches = selector.Matches(labels);
    if (matches) selected.push_back(&entry);
  }
  return selected;
}

bool LabelIndex::SurelyLacks(const Value& ns, const Value& labels, Reader& reader) {
  return !labels.keys().empty() && index_.CountObjects(ns) == 0 &&
         index_.Lookup(Value::Array({ns, labels.keys().back(), labels.values().back()}), reader)
             .empty();
}

Value LabelsOnly(const Value& object) {
  return Value().WithPath({"metadata", "labels"}, ObjectView(object).labels());
}

}  // namespace kstage::stand_ins
