#include "lang/cel/to_text.h"

#include <absl/strings/escaping.h>
#include <arpa/inet.h>

#include <cmath>

#include "lang/cel/timestamp.h"
#include "lang/text/number.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;

std::string FormatAddress(std::string_view address) {
  char text[INET6_ADDRSTRLEN] = {};
  inet_ntop(address.size() == 4 ? AF_INET : AF_INET6, address.data(), text, sizeof text);
  return text;
}

}  // namespace

std::optional<std::string> ToText(const Datum& datum) {
  switch (datum.kind()) {
    case Kind::kBool:
      return datum.boolean() ? "true" : "false";
    case Kind::kInt:
      return std::to_string(datum.integer());
    case Kind::kUint:
      return std::to_string(datum.unsigned_integer());
    case Kind::kDouble:
      return lang::FormatDouble(datum.number(), 6);
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kType:
      return std::string(datum.str());
    case Kind::kDuration:
      return FormatSeconds(datum.duration());
    case Kind::kTimestamp:
      return FormatTimestamp(datum.timestamp());
    case Kind::kQuantity:
      return datum.quantity().ToString();
    case Kind::kIp:
      return FormatAddress(datum.str());
    case Kind::kCidr:
      return fmt::format("{}/{}", FormatAddress(datum.str()), datum.prefix_length());
    default:
      return std::nullopt;
  }
}

std::string Describe(const Datum& datum) {
  if (datum.is_string() || datum.is(Kind::kBytes)) return lang::Excerpt(datum.str());
  if (datum.is_null()) return "null";
  return ToText(datum).value_or(fmt::format("a {}", datum.type_name()));
}

Value Datum::ToValue() const {
  switch (kind_) {
    case Kind::kNull:
    case Kind::kString:
      return value_;
    case Kind::kBool:
      return boolean();
    case Kind::kInt:
      return integer();
    case Kind::kUint:
      return word_.integer >= 0 ? Value(word_.integer) : Value(number());
    case Kind::kDouble:
      return std::isfinite(number()) ? Value(number()) : Value(*ToText(*this));
    case Kind::kBytes:
      return absl::Base64Escape(str());
    case Kind::kList:
    case Kind::kMap:
      return boxed_ ? BuiltToValue() : value_;
    case Kind::kOptional:
      return boxed_ ? held()->ToValue() : Value();
    default:
      return ToText(*this).value_or("");
  }
}

}  // namespace kstage::cel
