#include "cluster/embedded/object_filter.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "cluster/embedded/refusal.h"
#include "value/json.h"

namespace kstage::embedded {

ApiResult<ObjectFilter> ObjectFilter::For(const Query& query, const Kind& kind) {
  ObjectFilter filter;
  if (kind.resource.namespaced) filter.ns_ = query.ns;
  Result<LabelSelector> labels = LabelSelector::Parse(query.label_selector);
  if (!labels) return BadRequest(labels.error().message);
  filter.labels_ = *std::move(labels);
  for (const std::string_view term : absl::StrSplit(query.field_selector, ',', absl::SkipEmpty())) {
    KSTAGE_ASSIGN(FieldTest test, ParseFieldTest(term, kind));
    filter.fields_.push_back(std::move(test));
  }
  return filter;
}

ApiResult<ObjectFilter::FieldTest> ObjectFilter::ParseFieldTest(std::string_view term,
                                                                const Kind& kind) {
  const size_t sign = term.find('=');
  if (sign == std::string_view::npos) {
    return BadRequest(fmt::format("field selector {:?} needs = or !=", term));
  }
  std::string_view field = term.substr(0, sign);
  std::string_view value = term.substr(sign + 1);
  const bool equal = !field.ends_with('!');
  if (!equal) field.remove_suffix(1);
  if (equal && value.starts_with('=')) value.remove_prefix(1);
  // Selectors read an Event as it is stored, in the form of core.
  std::string path = field == "source" ? "source.component" : std::string(field);
  if (kind.resource.api_version != kind.stored_version && kind.Is("Event"))
    path =
        absl::StrReplaceAll(path, {{"regarding.", "involvedObject."}, {"Controller", "Component"}});
  if (path != "metadata.name" && path != "metadata.namespace" &&
      !std::ranges::contains(kind.rules->selectable_fields, path) &&
      FindBy(kind.version["selectableFields"].items(), "jsonPath", "." + path).is_null()) {
    return BadRequest(fmt::format("field label not supported: {}", field));
  }
  FieldTest test{.path = absl::StrSplit(path, '.'), .value = std::string(value), .equal = equal};
  const schema::Type* type = kind.type;
  for (const std::string& step : test.path)
    type = type != nullptr ? type->MemberType(step) : nullptr;
  if (kind.builtin && type != nullptr && type->kind == schema::Type::Kind::kBool)
    test.when_unset = "false";
  return test;
}

Interest ObjectFilter::interest() const {
  Interest interest;
  if (!ns_.empty()) interest = {Interest::In::kNamespace, ns_};
  for (const FieldTest& test : fields_) {
    if (!test.equal || test.value.empty() || test.path.size() != 2) continue;
    if (test.path[0] == "metadata" && test.path[1] == "name")
      return {Interest::In::kName, test.value};
    if (test.path[0] == "spec" && test.path[1] == "nodeName")
      interest = {Interest::In::kNode, test.value};
  }
  return interest;
}

std::optional<WatchEvent::Type> ObjectFilter::EventFor(const Change& change) const {
  const bool was = Matches(change.before.object);
  if (Matches(change.after.object))
    return was ? WatchEvent::Type::kModified : WatchEvent::Type::kAdded;
  return was ? std::optional(WatchEvent::Type::kDeleted) : std::nullopt;
}

bool ObjectFilter::Matches(const Value& object) const {
  if (object.is_null()) return false;
  if (!ns_.empty() && ObjectView(object).ns() != ns_) return false;
  if (!labels_.empty() && !labels_.Matches(ObjectView(object).labels())) return false;
  return std::ranges::all_of(fields_, [&](const FieldTest& test) {
    const Value* value = &object;
    for (const std::string& step : test.path) value = &(*value)[step];
    if (value->is_string()) return (value->str() == test.value) == test.equal;
    return ((value->is_null() ? test.when_unset : ToJson(*value)) == test.value) == test.equal;
  });
}

}  // namespace kstage::embedded
