#include "validation/field.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "kube/names.h"
#include "lang/text/regex.h"
#include "net/url.h"
#include "value/json.h"

namespace kstage::validation {
namespace {

// A larger object gets only its first faults.
constexpr size_t kMostFaults = 1000;

std::string Shown(const Value& value) {
  return value.is_null() ? "\"\"" : Abridged(ToJson(value), 300);
}

std::string WithDetail(std::string_view phrase, std::string_view detail) {
  return detail.empty() ? std::string(phrase) : fmt::format("{}: {}", phrase, detail);
}

bool IsFileKey(std::string_view text) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !text.empty() && text.size() <= 253 && text != "." && !text.starts_with("..") &&
         std::ranges::all_of(text, allowed);
}

bool IsCidr(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<std::string> address = ParseIpAddress(std::string(text.substr(0, slash)));
  size_t length = 0;
  return slash != std::string_view::npos && address &&
         absl::SimpleAtoi(text.substr(slash + 1), &length) && length <= address->size() * 8;
}

}  // namespace

const Syntax kDnsLabel{
    IsDnsLabel, "a lowercase RFC 1123 label: up to 63 letters and digits, with dashes between"};
const Syntax kDnsSubdomain{IsDnsSubdomain,
                           "a lowercase RFC 1123 subdomain: up to 253 letters and digits, with "
                           "dashes or dots between"};
const Syntax kServiceName{
    [](std::string_view text) { return IsDnsLabel(text) && absl::ascii_isalpha(text[0]); },
    "a DNS-1035 label: a letter, and up to 62 more letters and digits with dashes between"};
const Syntax kPathSegment{[](std::string_view text) {
                            return text != "." && text != ".." &&
                                   text.find_first_of("/%") == std::string_view::npos;
                          },
                          "usable in a path: without / and %, and neither . nor .."};
const Syntax kQualifiedName{IsQualifiedName,
                            "a qualified name, such as tier or example.com/tier, with up to 63 "
                            "characters after the slash"};
const Syntax kLabelValue{
    IsLabelValue, "a label value: up to 63 letters and digits, with dashes, dots or _ between"};
const Syntax kPortName{IsPortName,
                       "a port's name: up to 15 lowercase letters, digits and single dashes"};
const Syntax kFileKey{IsFileKey, "a config key: letters, digits, dashes, dots and _"};
const Syntax kIpAddress{
    [](std::string_view text) { return ParseIpAddress(std::string(text)).has_value(); },
    "a valid IP address"};
const Syntax kCidr{IsCidr, "a valid CIDR, such as 10.9.8.0/24"};

const Syntax kDomainPath{
    [](std::string_view text) {
      const size_t slash = text.find('/');
      return slash != std::string_view::npos && IsDnsSubdomain(text.substr(0, slash)) &&
             Matches(text.substr(slash + 1), "^[A-Za-z0-9/._~%!$&'()*+,;=:-]+$");
    },
    "a domain and a path, such as example.com/controller"};

bool Matches(std::string_view text, std::string_view pattern) {
  return lang::Regex::Compile(pattern)->FoundIn(text);
}

std::string Describe(const FieldErrors& errors) {
  std::string text;
  for (const FieldError& error : errors)
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", error.field, error.message);
  return errors.size() > 1 ? "[" + text + "]" : text;
}

Field::Field(Value value, std::string path, FieldErrors& errors)
    : value_(std::move(value)), path_(std::move(path)), errors_(&errors) {}
Field::Field(const Field&) = default;
Field::~Field() = default;

Field Field::operator[](std::string_view key) const {
  std::string path;
  path.reserve(path_.size() + key.size() + 1);
  path.append(path_).append(path_.empty() ? "" : ".").append(key);
  return {value_[key], std::move(path), *errors_};
}

Field Field::Entry(std::string_view key) const {
  return {value_[key], fmt::format("{}[{}]", path_, key), *errors_};
}

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  items.reserve(value_.items().size());
  for (const Value& item : value_.items())
    items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()), *errors_);
  return items;
}

Field Field::Holding(const Value& other) const { return {other, path_, *errors_}; }

Field Field::Called(std::string_view other_path) const {
  return {value_, std::string(other_path), *errors_};
}

bool Field::is_filled() const {
  return value_.is_number() || value_.is_bool() || !value_.empty() || !str().empty();
}

bool Field::IsAmong(Words words) const { return std::ranges::contains(words, str()); }

void Field::Report(std::string_view reason, std::string message) const {
  if (faults() < kMostFaults)
    errors_->push_back({path_.empty() ? "<nil>" : path_, std::string(reason), std::move(message)});
}

void Field::Required(std::string_view detail) const {
  Report("FieldValueRequired", WithDetail("Required value", detail));
}

void Field::Invalid(std::string_view detail) const {
  Report("FieldValueInvalid", WithDetail("Invalid value: " + Shown(value_), detail));
}

void Field::WrongType(std::string_view detail) const {
  Report("FieldValueTypeInvalid", WithDetail("Invalid value: " + Shown(value_), detail));
}

void Field::Forbidden(std::string_view detail) const {
  Report("FieldValueForbidden", WithDetail("Forbidden", detail));
}

void Field::Duplicate() const {
  Report("FieldValueDuplicate", "Duplicate value: " + Shown(value_));
}

void Field::NotFound() const { Report("FieldValueNotFound", "Not found: " + Shown(value_)); }

void Field::TooLong(int64_t most) const {
  Report("FieldValueTooLong", fmt::format("Too long: may not be more than {} bytes", most));
}

void Field::TooMany(int64_t most) const {
  Report("FieldValueTooMany",
         fmt::format("Too many: {}: must have at most {} items", value_.size(), most));
}

void Field::Unsupported(std::span<const Value> supported) const {
  std::string text = fmt::format("Unsupported value: {}: supported values: ", Shown(value_));
  for (const Value& value : supported)
    text.append(&value == supported.data() ? "" : ", ").append(ToJson(value));
  Report("FieldValueNotSupported", std::move(text));
}

bool Field::Needed() const {
  if (!is_filled()) Required();
  return is_filled();
}

bool Field::Is(const Syntax& syntax) const {
  if (syntax.holds(str())) return true;
  Invalid(fmt::format("must be {}", syntax.description));
  return false;
}

bool Field::IsOneOf(Words words) const {
  if (IsAmong(words)) return true;
  Unsupported(std::vector<Value>(words.begin(), words.end()));
  return false;
}

bool Field::Keeps(const Value& before) const {
  if (value_ != before) Invalid("field is immutable");
  return value_ == before;
}

bool Field::IsNewIn(std::vector<Value>& seen) const {
  if (std::ranges::contains(seen, value_)) {
    Duplicate();
    return false;
  }
  seen.push_back(value_);
  return true;
}

bool Field::HasAtMost(size_t most) const {
  if (str().size() > most) TooLong(static_cast<int64_t>(most));
  if (value_.size() > most) TooMany(static_cast<int64_t>(most));
  return str().size() <= most && value_.size() <= most;
}

bool Field::AtLeast(int64_t low) const {
  if (!is_set() || integer() >= low) return true;
  Invalid(fmt::format("must be greater than or equal to {}", low));
  return false;
}

bool Field::Between(int64_t low, int64_t high) const {
  if (!is_set() || (integer() >= low && integer() <= high)) return true;
  Invalid(fmt::format("must be between {} and {}, inclusive", low, high));
  return false;
}

void Field::NotAllowed(std::string_view detail) const {
  if (is_set()) Forbidden(detail);
}

}  // namespace kstage::validation
