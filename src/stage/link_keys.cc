#include "stage/link_keys.h"

#include <array>

#include "kube/label_selector.h"

namespace kstage::stage {
namespace {

KeyChoices Equals(const std::vector<cel::Datum>& data) {
  KeyChoices keys{.choices = {{}}, .exact = true};
  for (const cel::Datum& datum : data) {
    keys.exact &= datum.is_string();
    keys.choices[0].push_back(datum.is_string() ? Value(datum.str())
                                                : Value::Array({datum.IndexKey()}));
  }
  return keys;
}

Result<KeyChoices> Elements(const cel::Datum& datum) {
  if (!datum.is_list() && !datum.is_map()) {
    return Fail("`in` needs a list or a map on its right, not {}", datum.type_name());
  }
  return Equals(datum.Elements());
}

KeyChoices Uid(const cel::Datum& object) { return {{{ObjectView(object.ToValue()).uid().str()}}}; }

KeyChoices OwnerUids(const cel::Datum& datum) {
  const Value object = datum.ToValue();
  KeyChoices keys{{{}}};
  for (const Value& owner : ObjectView(object).owners())
    keys.choices[0].emplace_back(owner["uid"].str());
  return keys;
}

// Every requirement that a selector can be anchored on: null for none, a label, a label and value.
KeyChoices Labels(const cel::Datum& datum) {
  const Value object = datum.ToValue();
  std::vector<Value> keys{Value()};
  for (const auto& [key, value] : ObjectView(object).labels().members()) {
    keys.emplace_back(key);
    keys.push_back(Value::Array({key, value.str()}));
  }
  return {{std::move(keys)}};
}

Result<KeyChoices> Anchors(const cel::Datum& datum) {
  const Value written = datum.ToValue();
  if (written.is_null()) return KeyChoices();
  KSTAGE_ASSIGN(const LabelSelector selector, LabelSelector::FromValue(written));
  KeyChoices keys;
  for (const LabelSelector::Requirement& requirement : selector.requirements()) {
    if (requirement.op == LabelSelector::Operator::kExists) {
      keys.choices.push_back({requirement.key});
    } else if (requirement.op == LabelSelector::Operator::kIn) {
      keys.choices.emplace_back();
      for (const std::string& value : requirement.values) {
        keys.choices.back().push_back(Value::Array({requirement.key, value}));
      }
    }
  }
  if (keys.choices.empty()) keys.choices.push_back({Value()});
  return keys;
}

}  // namespace

Result<KeyChoices> CandidateKeys(Link::Form form, const cel::Datum& datum) {
  switch (form) {
    case Link::Form::kEqual:
    case Link::Form::kCandidateIn:
      return Equals({datum});
    case Link::Form::kInCandidate:
      return Elements(datum);
    case Link::Form::kCandidateOwns:
      return Uid(datum);
    case Link::Form::kOwnsCandidate:
      return OwnerUids(datum);
    case Link::Form::kCandidateSelects:
      return Anchors(datum);
    case Link::Form::kSelectsCandidate:
      break;
  }
  return Labels(datum);
}

Result<KeyChoices> TargetKeys(Link::Form form, const cel::Datum& datum) {
  // The target plays the part that the candidate has in the opposite form.
  using enum Link::Form;
  constexpr std::array kOpposite{kEqual,           kInCandidate,   kCandidateIn,
                                 kOwnsCandidate,   kCandidateOwns, kSelectsCandidate,
                                 kCandidateSelects};
  return CandidateKeys(kOpposite.at(static_cast<size_t>(form)), datum);
}

}  // namespace kstage::stage
