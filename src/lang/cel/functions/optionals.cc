
#include "lang/cel/library.h"
#include "lang/text/calendar.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

using Kind = Datum::Kind;

bool IsZero(const Datum& value) {
  switch (value.kind()) {
    case Kind::kBool:
      return !value.boolean();
    case Kind::kString:
    case Kind::kBytes:
      return value.str().empty();
    case Kind::kList:
    case Kind::kMap:
      return value.size() == 0;
    case Kind::kDuration:
      return value.duration() == Duration::zero();
    case Kind::kTimestamp:
      return value.timestamp() == Timestamp{lang::kFirstSecond, 0};
    case Kind::kQuantity:
      return value.quantity().is_zero();
    default:
      return value.is_null() || (value.is_number() && value.number() == 0);
  }
}

Datum Held(const Args& a) {
  return a[0].held() != nullptr ? *a[0].held() : Failed("the optional has no value");
}

Datum Unwrap(const Args& a) {
  std::vector<Datum> values;
  for (const Datum& item : a[0].Elements()) {
    if (!item.is(Kind::kOptional))
      return Failed("expected optionals, but got {}", item.type_name());
    if (item.held() != nullptr) values.push_back(*item.held());
  }
  return Datum::List(std::move(values));
}

constexpr Function kOptionalFunctions[] = {
    {"optional.none", kGlobal, "", [](const Args&) { return Datum::None(); }},
    {"optional.of", kGlobal | kSameShape, "a", [](const Args& a) { return Datum::Some(a[0]); }},
    {"optional.ofNonZeroValue", kGlobal | kSameShape, "a",
     [](const Args& a) { return IsZero(a[0]) ? Datum::None() : Datum::Some(a[0]); }},
    {"optional.unwrap", kGlobal | kSameShape, "l", Unwrap},
    {"unwrapOpt", kMethod | kSameShape, "l", Unwrap},
    {"hasValue", kMethod | kCheap, "o",
     [](const Args& a) { return Datum::Bool(a[0].held() != nullptr); }},
    {"value", kMethod | kSameShape | kCheap, "o", Held},
};

}  // namespace

FunctionTable OptionalFunctions() { return kOptionalFunctions; }

}  // namespace kstage::cel
