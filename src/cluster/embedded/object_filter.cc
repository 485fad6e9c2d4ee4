#include "cluster/embedded/object_filter.h"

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
  if (field != "metadata.name" && field != "metadata.namespace" &&
      !std::ranges::contains(kind.rules->selectable_fields, field)) {
    return BadRequest(fmt::format("{} cannot be selected by {:?}", kind.resource.plural, field));
  }

  FieldTest test{.path = absl::StrSplit(field, '.'), .value = std::string(value), .equal = equal};
  const schema::Type* type = kind.type;
  for (const std::string& step : test.path) type = type->MemberType(step);
  if (type->kind == schema::Type::Kind::kBool) test.when_unset = "false";
  return test;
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
