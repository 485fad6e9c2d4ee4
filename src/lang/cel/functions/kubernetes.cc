#include <algorithm>

#include "kube/label_selector.h"
#include "kube/object.h"
#include "lang/cel/arithmetic.h"
#include "lang/cel/library.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

Datum ToQuantity(const Args& a) {
  if (a[0].is(Datum::Kind::kQuantity)) return a[0];
  const Result<Quantity> quantity = Quantity::FromValue(a[0].ToValue());
  return quantity ? Datum::Of(*quantity) : Datum::Failure({quantity.error().message});
}

Datum Sign(std::strong_ordering order) { return Datum::Int(order < 0 ? -1 : order > 0 ? 1 : 0); }

bool IsInteger(const Quantity& quantity) { return Quantity::FromInt(quantity.ToInt()) == quantity; }

Datum AsInteger(const Args& a) {
  const Quantity quantity = a[0].quantity();
  if (IsInteger(quantity)) return Datum::Int(quantity.ToInt());
  return Failed("{} is not a whole number that fits an int", quantity.ToString());
}

template <Datum (*kOperation)(const Datum&, const Datum&)>
Datum Combine(const Args& a) {
  const bool whole = a[1].is(Datum::Kind::kInt);
  return kOperation(a[0], whole ? Datum::Of(Quantity::FromInt(a[1].integer())) : a[1]);
}

Datum Owns(const Args& a) {
  const Value owner = a[0].ToValue();
  const Value dependent = a[1].ToValue();
  const Value& uid = ObjectView(owner).uid();
  return Datum::Bool(!uid.is_null() && std::ranges::any_of(ObjectView(dependent).owners(),
                                                           [&](const Value& reference) {
                                                             return reference["uid"] == uid;
                                                           }));
}

Datum Selects(const Args& a) {
  const Value written = a[0].ToValue();
  if (written.is_null()) return Datum::Bool(false);
  const Result<LabelSelector> selector = LabelSelector::FromValue(written);
  if (!selector) return Datum::Failure({selector.error().message});
  const Value object = a[1].ToValue();
  return Datum::Bool(selector->Matches(ObjectView(object).labels()));
}

// A limit of zero is no limit, as for the kubelet.
Result<bool> IsOverLimit(const Value& usage, const Value& container) {
  const Value& used = usage["usage"]["memory"];
  const Value& limit = container["resources"]["limits"]["memory"];
  if (used.is_null() || limit.is_null()) return false;
  KSTAGE_ASSIGN(const Quantity used_bytes, Quantity::FromValue(used));
  KSTAGE_ASSIGN(const Quantity limit_bytes, Quantity::FromValue(limit));
  return !limit_bytes.is_zero() && used_bytes > limit_bytes;
}

Datum OutOfMemory(const Args& a) {
  const Value usages = a[0].ToValue();
  const Value containers = a[1].ToValue();
  if (!a.frame.Spend(usages.size() * containers.size())) return OutOfSteps();
  for (const Value& usage : usages.items()) {
    const Value& name = usage["name"];
    for (const Value& container : containers.items()) {
      if (name.is_null() || container["name"] != name) continue;
      const Result<bool> over = IsOverLimit(usage, container);
      if (!over) return Datum::Failure({over.error().message});
      if (*over) return Datum::Bool(true);
    }
  }
  return Datum::Bool(false);
}

constexpr Function kFunctions[] = {
    {"owns", kGlobal, "mm", Owns},
    {"selects", kGlobal, "am", Selects},
    {"OOM", kGlobal, "ll", OutOfMemory},
    {"Rand", kGlobal | kImpure, "",
     [](const Args& a) { return Datum::Double(a.frame.activation->RandomFraction()); }},
    {"Quantity", kEither, "a", ToQuantity},
    {"quantity", kGlobal, "a", ToQuantity},
    {"isQuantity", kGlobal, "a",
     [](const Args& a) { return Datum::Bool(!ToQuantity(a).is_error()); }},
    {"sign", kEither, "Q", [](const Args& a) { return Sign(a[0].quantity() <=> Quantity()); }},
    {"compareTo", kMethod, "QQ",
     [](const Args& a) { return Sign(a[0].quantity() <=> a[1].quantity()); }},
    {"isLessThan", kMethod, "QQ",
     [](const Args& a) { return Datum::Bool(a[0].quantity() < a[1].quantity()); }},
    {"isGreaterThan", kMethod, "QQ",
     [](const Args& a) { return Datum::Bool(a[0].quantity() > a[1].quantity()); }},
    {"isInteger", kMethod, "Q",
     [](const Args& a) { return Datum::Bool(IsInteger(a[0].quantity())); }},
    {"asInteger", kMethod, "Q", AsInteger},
    {"asApproximateFloat", kMethod, "Q",
     [](const Args& a) { return Datum::Double(a[0].quantity().ToDouble()); }},
    {"add", kMethod, "Qa", Combine<Add>},
    {"sub", kMethod, "Qa", Combine<Subtract>},
};

}  // namespace

FunctionTable KubernetesFunctions() { return kFunctions; }

}  // namespace kstage::cel
