#include "lang/gotemplate/convert.h"

#include <algorithm>
#include <cmath>

#include "lang/gotemplate/print.h"
#include "lang/gotemplate/time_layout.h"
#include "lang/text/number.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;

// Dearer than other text, because only the steps bound what is then written out.
constexpr size_t kJsonBytesPerStep = 8;

Value ContainerToValue(const Datum& datum, Context& context) {
  const Context::Level level(context);
  if (!level || datum.flavor() == Datum::Flavor::kNilList) return {};
  if (datum.is_list()) {
    std::vector<Value> items;
    for (const Datum& item : datum.Items()) items.push_back(ToValue(item, context));
    return Value::Array(items);
  }
  std::vector<Value::Member> members;
  for (const auto& [key, value] : datum.Entries()) {
    if (context.Spend(key.size() / kJsonBytesPerStep))
      members.emplace_back(key, ToValue(value, context));
  }
  return Value::Object(members);
}

int64_t Truncated(double number) {
  return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

bool ContainersEqual(const Datum& a, const Datum& b, Context& context, Types types) {
  const Context::Level level(context);
  if (!level || a.size() != b.size() || !context.Spend(a.size())) return false;
  if (a.is_list()) {
    return std::ranges::equal(a.Items(), b.Items(), [&](const Datum& x, const Datum& y) {
      return DeepEqual(x, y, context, types);
    });
  }
  return std::ranges::equal(a.Entries(), b.Entries(), [&](const auto& x, const auto& y) {
    return x.first == y.first && DeepEqual(x.second, y.second, context, types);
  });
}

// Pays for writing the value out, however much of it is shared.
void SpendOn(const Value& value, Context& context) {
  if (!context.Spend(1 + value.str().size() / kJsonBytesPerStep)) return;
  for (const auto part : {value.items(), value.keys(), value.values()}) {
    for (const Value& inner : part) SpendOn(inner, context);
  }
}

}  // namespace

Value ToValue(const Datum& datum, Context& context) {
  if (datum.json() != nullptr) {
    SpendOn(*datum.json(), context);
    return *datum.json();
  }
  if (!context.Spend(1 + datum.str().size() / kJsonBytesPerStep)) return {};
  switch (datum.kind()) {
    case Kind::kBool:
      return datum.boolean();
    case Kind::kInt:
      return datum.integer();
    case Kind::kFloat:
      if (std::isfinite(datum.number())) return datum.number();
      context.Fail("JSON has no number {}", datum.number());
      return {};
    case Kind::kString:
      return datum.str();
    case Kind::kList:
    case Kind::kDict:
      return ContainerToValue(datum, context);
    case Kind::kTime:
      return FormatMoment(datum.moment(), "2006-01-02T15:04:05.999999999Z07:00");
    case Kind::kVersion:
      return ToText(datum, context);
    default:
      return {};
  }
}

Datum Thaw(const Datum& datum, Context& context, Numbers numbers) {
  const Context::Level level(context);
  if (!level) return {};
  if (datum.is_list()) {
    std::vector<Datum> items = datum.Items();
    for (Datum& item : items) item = Thaw(item, context, numbers);
    return context.List(items, datum.flavor());
  }
  if (datum.is_dict()) {
    const Datum copy = context.NewDict().As(datum.flavor());
    for (const auto& [key, value] : datum.Entries())
      context.Put(copy, key, Thaw(value, context, numbers));
    return copy;
  }
  const bool converts = numbers == Numbers::kMakeFloats && datum.is(Kind::kNumber);
  return converts ? Datum::Float(datum.number()) : datum;
}

std::optional<int64_t> ParseIntegerLiteral(std::string_view text) {
  if (text.ends_with('_') || text.contains("__")) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('_')) return std::nullopt;
  int base = 10;
  if (text.size() > 1 && text[0] == '0') {
    const int letter = text[1] | ' ';
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    text.remove_prefix(base != 8 || letter == 'o' ? 2 : 1);
  }
  if (text.contains('-') || text.contains('+')) return std::nullopt;
  std::string digits = (negative ? "-" : "") + std::string(text);
  std::erase(digits, '_');
  return lang::ParseInteger<int64_t>(digits, base);
}

int64_t ToInteger(const Datum& datum) {
  if (datum.is_integer()) return datum.integer();
  if (datum.is(Kind::kFloat)) return Truncated(datum.number());
  if (datum.is(Kind::kNumber)) {
    return datum.number() == std::trunc(datum.number()) ? Truncated(datum.number()) : 0;
  }
  if (!datum.is_string()) return datum.boolean() ? 1 : 0;
  std::string_view text = datum.str();
  const size_t last = text.find_last_not_of('0');
  if (last != std::string_view::npos && last + 1 < text.size() && text[last] == '.') {
    text = text.substr(0, last);
  }
  return ParseIntegerLiteral(text).value_or(0);
}

double ToFloat(const Datum& datum) {
  if (datum.is_string()) return lang::ParseDouble(datum.str()).value_or(0);
  return datum.boolean() ? 1 : datum.number();
}

std::partial_ordering CompareNumbers(const Datum& a, const Datum& b) {
  if (a.is_integer() && b.is_integer()) return a.integer() <=> b.integer();
  return a.number() <=> b.number();
}

bool DeepEqual(const Datum& a, const Datum& b, Context& context, Types types) {
  if (a.is_absent() || b.is_absent()) return a.is_absent() == b.is_absent();
  if (types == Types::kMustMatch && (a.kind() != b.kind() || a.flavor() != b.flavor()))
    return false;
  if (a.is_numeric() && b.is_numeric()) return CompareNumbers(a, b) == 0;
  if (a.kind() != b.kind()) return false;
  if (a.json() != nullptr && b.json() != nullptr && *a.json() == *b.json()) return true;
  if (a.is_list() || a.is_dict()) return ContainersEqual(a, b, context, types);
  if (a.is(Kind::kTime)) {
    const Moment x = a.moment();
    const Moment y = b.moment();
    return x.seconds == y.seconds && x.nanos == y.nanos && x.zone == y.zone;
  }
  return context.Spend(a.str().size() / kBytesPerStep) && a.boolean() == b.boolean() &&
         a.str() == b.str();
}

}  // namespace kstage::gotemplate
