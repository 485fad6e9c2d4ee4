#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "kube/label_selector.h"
#include "kube/names.h"
#include "kube/object.h"
#include "lang/cel/arithmetic.h"
#include "lang/cel/library.h"
#include "lang/cel/timestamp.h"
#include "lang/cel/to_text.h"
#include "lang/text/number.h"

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

Datum Sha256(const Args& a) {
  std::array<char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(a[0].str().data()), a[0].str().size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return Datum::String(absl::BytesToHexString({digest.data(), digest.size()}));
}

bool Fits(std::string_view text, std::string_view pattern) {
  return lang::Regex::Compile(pattern)->FoundIn(text);
}

// Nothing if there is no format of that name.
std::optional<bool> HasFormat(std::string text, std::string_view name) {
  if (name.starts_with("dns") && absl::ConsumeSuffix(&name, "Prefix") && text.size() > 1 &&
      text.ends_with('-'))
    text.back() = 'a';
  if (name == "dns1123Label") return IsDnsLabel(text);
  if (name == "dns1123Subdomain") return IsDnsSubdomain(text);
  if (name == "dns1035Label") return IsDnsLabel(text) && absl::ascii_isalpha(text[0]);
  if (name == "qualifiedName") return IsQualifiedName(text);
  if (name == "labelValue") return IsLabelValue(text);
  if (name == "uri") {
    return Fits(
               text,
               R"(^(/|[[:alpha:]][[:alnum:]+.-]*:(/?([^/]|$)|//([^/?# ]*@)?(\[[^]]*\]|[^:/?# ]*)(:\d*)?([/?#]|$))))") &&
           !Fits(text, R"([[:cntrl:]]|^[^?]*%[[:xdigit:]]?([^[:xdigit:]]|$))");
  }
  if (name == "uuid") return Fits(text, "^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){4}[[:xdigit:]]{8}$");
  if (name == "date") return ParseTimestamp(text + "T00:00:00Z").has_value();
  if (name == "datetime") return ParseTimestamp(text).has_value();
  if (std::string bytes; name == "byte")
    return !text.empty() && text.size() % 4 == 0 && absl::Base64Unescape(text, &bytes);
  return std::nullopt;
}

// A format is a map that holds its name.
Datum FormatNamed(std::string_view name) {
  return Datum::Borrow(Value::Object({{"format", name}}));
}

Datum FindFormat(const Args& a) {
  return HasFormat("", a[0].str()).has_value() ? Datum::Some(FormatNamed(a[0].str()))
                                               : Datum::None();
}

Datum FaultsOfFormat(const Args& a) {
  const std::string_view name = a[0].json()["format"].str();
  const std::optional<bool> holds = HasFormat(std::string(a[1].str()), name);
  if (!holds) return Failed("this map is not a format");
  if (*holds) return Datum::None();
  return Datum::Some(Datum::List({Datum::String(fmt::format("must be a valid {}", name))}));
}

// Gives "v1.02" the form "1.2.0".
std::string NormalVersion(std::string_view text) {
  text = absl::StripPrefix(text, "v");
  const size_t end = std::min(text.find_first_of("-+"), text.size());
  std::string normal;
  int count = 0;
  for (std::string_view number : absl::StrSplit(text.substr(0, end), '.')) {
    while (number.size() > 1 && number[0] == '0') number.remove_prefix(1);
    normal.append(count++ > 0 ? "." : "").append(number);
  }
  for (; count < 3 && end == text.size(); ++count) normal += ".0";
  return normal.append(text.substr(end));
}

// A version is a map with its three numbers and the words of its pre-release.
Datum ToVersion(const Args& a) {
  static const lang::Regex kVersion =
      lang::Regex::Compile(
          R"(^(0|[1-9]\d{0,17})\.(0|[1-9]\d{0,17})\.(0|[1-9]\d{0,17})(?:-([[:alnum:]-]+(?:\.[[:alnum:]-]+)*))?)"
          R"((?:\+[[:alnum:]-]+(?:\.[[:alnum:]-]+)*)?$)")
          .value();
  const std::string text =
      a.size() > 1 && a[1].boolean() ? NormalVersion(a[0].str()) : std::string(a[0].str());
  Value version;
  kVersion.ForEachMatch(text, [&](lang::Regex::Groups parts) {
    const auto number = [](std::string_view digits) {
      return lang::ParseInteger<int64_t>(digits).value_or(0);
    };
    std::vector<Value> words;
    for (const std::string_view word : absl::StrSplit(parts[4], '.', absl::SkipEmpty())) {
      const bool numeric = std::ranges::all_of(word, absl::ascii_isdigit);
      if (numeric && word.size() > 1 && word[0] == '0') return false;
      words.push_back(numeric ? Value(number(word)) : Value(word));
    }
    version = Value::Object(
        {{"numbers", Value::Array({number(parts[1]), number(parts[2]), number(parts[3])})},
         {"preRelease", Value::Array(words)}});
    return false;
  });
  return version.is_null() ? Failed("{} is not a semantic version", Describe(a[0]))
                           : Datum::Borrow(version);
}

Datum IsVersion(const Args& a) { return Datum::Bool(!ToVersion(a).is_error()); }

Datum NumberOfVersion(const Datum& version, size_t index) {
  const Value& number = version.json()["numbers"].at(index);
  return number.is_int() ? Datum::Int(number.integer()) : Failed("this map is not a version");
}

// A number comes before a word, and a pre-release before its release.
Datum CompareVersions(const Args& a) {
  const Value& left = a[0].json();
  const Value& right = a[1].json();
  if (!left.has("numbers") || !right.has("numbers")) return Failed("this map is not a version");
  for (const char* key : {"numbers", "preRelease"}) {
    const std::span<const Value> ours = left[key].items();
    const std::span<const Value> theirs = right[key].items();
    if (ours.empty() != theirs.empty()) return Sign(theirs.size() <=> ours.size());
    const auto [x, y] = std::ranges::mismatch(ours, theirs);
    if (x != ours.end() && y != theirs.end())
      return Sign(x->is_int() && y->is_int() ? x->integer() <=> y->integer()
                                             : x->str() <=> y->str());
    if (ours.size() != theirs.size()) return Sign(ours.size() <=> theirs.size());
  }
  return Datum::Int(0);
}

Datum VersionsCompareAs(const Args& a, int sign) {
  const Datum order = CompareVersions(a);
  return order.is_error() ? order : Datum::Bool(order.integer() == sign);
}

constexpr Function kKubernetesFunctions[] = {
    {"owns", kGlobal, "mm", Owns},
    {"selects", kGlobal, "am", Selects},
    {"OOM", kGlobal, "ll", OutOfMemory},
    {"sha256", kGlobal, "s", Sha256},
    {"error", kGlobal, "s", [](const Args& a) { return Failed("{}", a[0].str()); }},
    {"Rand", kGlobal | kImpure | kRandom, "",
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
    {"semver", kGlobal, "s", ToVersion},
    {"semver", kGlobal, "sb", ToVersion},
    {"isSemver", kGlobal, "s", IsVersion},
    {"isSemver", kGlobal, "sb", IsVersion},
    {"major", kMethod, "m", [](const Args& a) { return NumberOfVersion(a[0], 0); }},
    {"minor", kMethod, "m", [](const Args& a) { return NumberOfVersion(a[0], 1); }},
    {"patch", kMethod, "m", [](const Args& a) { return NumberOfVersion(a[0], 2); }},
    {"compareTo", kMethod, "mm", CompareVersions},
    {"isLessThan", kMethod, "mm", [](const Args& a) { return VersionsCompareAs(a, -1); }},
    {"isGreaterThan", kMethod, "mm", [](const Args& a) { return VersionsCompareAs(a, 1); }},
    {"validate", kMethod, "ms", FaultsOfFormat},
    {"format.named", kGlobal, "s", FindFormat},
    {"format.dns1123Label", kGlobal, "", [](const Args&) { return FormatNamed("dns1123Label"); }},
    {"format.dns1123Subdomain", kGlobal, "",
     [](const Args&) { return FormatNamed("dns1123Subdomain"); }},
    {"format.dns1035Label", kGlobal, "", [](const Args&) { return FormatNamed("dns1035Label"); }},
    {"format.qualifiedName", kGlobal, "", [](const Args&) { return FormatNamed("qualifiedName"); }},
    {"format.dns1123LabelPrefix", kGlobal, "",
     [](const Args&) { return FormatNamed("dns1123LabelPrefix"); }},
    {"format.dns1123SubdomainPrefix", kGlobal, "",
     [](const Args&) { return FormatNamed("dns1123SubdomainPrefix"); }},
    {"format.dns1035LabelPrefix", kGlobal, "",
     [](const Args&) { return FormatNamed("dns1035LabelPrefix"); }},
    {"format.labelValue", kGlobal, "", [](const Args&) { return FormatNamed("labelValue"); }},
    {"format.uri", kGlobal, "", [](const Args&) { return FormatNamed("uri"); }},
    {"format.uuid", kGlobal, "", [](const Args&) { return FormatNamed("uuid"); }},
    {"format.byte", kGlobal, "", [](const Args&) { return FormatNamed("byte"); }},
    {"format.date", kGlobal, "", [](const Args&) { return FormatNamed("date"); }},
    {"format.datetime", kGlobal, "", [](const Args&) { return FormatNamed("datetime"); }},
};

}  // namespace

FunctionTable KubernetesFunctions() { return kKubernetesFunctions; }

}  // namespace kstage::cel
