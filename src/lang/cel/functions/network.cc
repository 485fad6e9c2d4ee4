#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>

#include <algorithm>

#include "lang/cel/library.h"
#include "lang/cel/to_text.h"
#include "lang/text/number.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

using namespace std::string_view_literals;

constexpr std::string_view kMappedPrefix = "\0\0\0\0\0\0\0\0\0\0\xFF\xFF"sv;

// An IPv4 address inside an IPv6 one is that IPv4 address, but may not be written with dots.
std::optional<std::string> ParseAddress(std::string_view text) {
  const bool v6 = text.contains(':');
  std::string bytes(v6 ? 16 : 4, '\0');
  if (text.contains('\0') ||
      inet_pton(v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) {
    return std::nullopt;
  }
  if (!bytes.starts_with(kMappedPrefix)) return bytes;
  if (text.contains('.')) return std::nullopt;
  return bytes.substr(kMappedPrefix.size());
}

Datum ToIp(const Datum& value) {
  if (!value.is_string()) return value;
  const auto address = ParseAddress(value.str());
  return address ? Datum::Ip(*address) : Failed("{} is not an IP address", Describe(value));
}

Datum ToCidr(const Datum& value) {
  if (!value.is_string()) return value;
  const std::string_view text = value.str();
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto address = ParseAddress(text.substr(0, slash));
    const auto length = lang::ParseInteger<uint8_t>(text.substr(slash + 1));
    if (address && length && *length <= address->size() * 8 &&
        std::to_string(*length) == text.substr(slash + 1)) {
      return Datum::Cidr(*address, *length);
    }
  }
  return Failed("{} is not a CIDR", Describe(value));
}

std::string Masked(std::string_view address, int length) {
  std::string masked(address);
  for (char& byte : masked) {
    byte = static_cast<char>(byte & (0xFF00 >> std::clamp(length, 0, 8)));
    length -= 8;
  }
  return masked;
}

Datum Contains(const Datum& cidr, const Datum& other) {
  if (other.is_error()) return other;
  const int length = cidr.prefix_length();
  return Datum::Bool((other.is(Datum::Kind::kIp) || other.prefix_length() >= length) &&
                     Masked(cidr.str(), length) == Masked(other.str(), length));
}

Datum ContainsIp(const Args& a) { return Contains(a[0], ToIp(a[1])); }
Datum ContainsCidr(const Args& a) { return Contains(a[0], ToCidr(a[1])); }

Datum IsCanonical(const Args& a) {
  const Datum ip = ToIp(a[0]);
  return ip.is_error() ? ip : Datum::Bool(ToText(ip) == a[0].str());
}

bool IsV4(std::string_view ip) { return ip.size() == 4; }
unsigned Byte(std::string_view ip, size_t index) { return static_cast<unsigned char>(ip[index]); }
bool IsUnspecified(std::string_view ip) {
  return ip.find_first_not_of('\0') == std::string_view::npos;
}
bool IsLoopback(std::string_view ip) {
  return IsV4(ip) ? Byte(ip, 0) == 127 : IsUnspecified(ip.substr(0, 15)) && Byte(ip, 15) == 1;
}
bool IsMulticast(std::string_view ip) {
  return IsV4(ip) ? Byte(ip, 0) >> 4 == 14 : Byte(ip, 0) == 0xFF;
}
bool IsLinkLocalMulticast(std::string_view ip) {
  return IsV4(ip) ? ip.starts_with("\xE0\0\0"sv) : IsMulticast(ip) && (Byte(ip, 1) & 0x0F) == 2;
}
bool IsLinkLocalUnicast(std::string_view ip) {
  return IsV4(ip) ? ip.starts_with("\xA9\xFE") : Byte(ip, 0) == 0xFE && Byte(ip, 1) >> 6 == 2;
}
bool IsGlobalUnicast(std::string_view ip) {
  return ip != "\xFF\xFF\xFF\xFF" && !IsUnspecified(ip) && !IsLoopback(ip) && !IsMulticast(ip) &&
         !IsLinkLocalUnicast(ip);
}

template <bool (*kHolds)(std::string_view)>
Datum Check(const Args& a) {
  return Datum::Bool(kHolds(a[0].str()));
}

std::optional<std::string> PercentDecoded(std::string_view text, bool plus_is_space) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += plus_is_space && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    if (digits.size() < 2 || !std::ranges::all_of(digits, absl::ascii_isxdigit))
      return std::nullopt;
    plain += static_cast<char>(lang::ParseInteger<uint8_t>(digits, 16).value_or(0));
    i += 2;
  }
  return plain;
}

std::string EscapedPath(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    const bool plain = absl::ascii_isalnum(c) || "-._~!$&'()*+,;=:@/[]%"sv.contains(c);
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

// A pair that does not decode is left out.
Value QueryOf(std::string_view text) {
  Value query = Value::Object();
  for (const std::string_view pair : absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const size_t equals = std::min(pair.find('='), pair.size());
    const auto key = PercentDecoded(pair.substr(0, equals), true);
    const auto value = PercentDecoded(pair.substr(std::min(equals + 1, pair.size())), true);
    if (key && value && !pair.contains(';')) query = query.With(*key, query[*key].Appended(*value));
  }
  return query;
}

// A URL is a map of its parts. It has a scheme, or else is an absolute path.
Datum ToUrl(const Args& a) {
  static const lang::Regex kUrl =
      lang::Regex::Compile(
          R"(^(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://(?:[^/?# ]*@)?((?:\[([^]/?#]*)\]|([^:/?#@\[\\^`{|} ]*))(?::(\d*))?))?)"
          R"((/[^?#]*)?([^?#]*)(?:\?([^#]*))?(?:#.*)?$)")
          .value();
  const std::string_view text = a[0].str();
  Value url;
  kUrl.ForEachMatch(text, [&](lang::Regex::Groups parts) {
    const std::string_view scheme = parts[1];
    const bool has_host = text.substr(scheme.empty() ? 0 : scheme.size() + 1).starts_with("//");
    if ((scheme.empty() && !text.starts_with('/')) || (has_host && !parts[7].empty()) ||
        !PercentDecoded(parts[6], false) || std::ranges::any_of(text, absl::ascii_iscntrl)) {
      return false;
    }
    url = Value::Object({{"scheme", absl::AsciiStrToLower(scheme)},
                         {"host", parts[2]},
                         {"hostname", parts[3].empty() ? parts[4] : parts[3]},
                         {"port", parts[5]},
                         {"path", EscapedPath(parts[6])},
                         {"query", QueryOf(parts[8])}});
    return false;
  });
  return url.is_null() ? Failed("{} is not a URL", Describe(a[0])) : Datum::Borrow(url);
}

Datum PartOfUrl(const Datum& url, std::string_view name) {
  return url.Find(Datum::String(name)).value_or(Failed("this map is not a URL"));
}

constexpr Function kNetworkFunctions[] = {
    {"url", kGlobal, "s", ToUrl},
    {"isURL", kGlobal, "s", [](const Args& a) { return Datum::Bool(!ToUrl(a).is_error()); }},
    {"getScheme", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "scheme"); }},
    {"getHost", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "host"); }},
    {"getHostname", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "hostname"); }},
    {"getPort", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "port"); }},
    {"getEscapedPath", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "path"); }},
    {"getQuery", kMethod, "m", [](const Args& a) { return PartOfUrl(a[0], "query"); }},
    {"ip", kGlobal, "s", [](const Args& a) { return ToIp(a[0]); }},
    {"isIP", kGlobal, "s", [](const Args& a) { return Datum::Bool(!ToIp(a[0]).is_error()); }},
    {"ip.isCanonical", kGlobal, "s", IsCanonical},
    {"family", kMethod, "P", [](const Args& a) { return Datum::Int(IsV4(a[0].str()) ? 4 : 6); }},
    {"isUnspecified", kMethod, "P", Check<IsUnspecified>},
    {"isLoopback", kMethod, "P", Check<IsLoopback>},
    {"isLinkLocalMulticast", kMethod, "P", Check<IsLinkLocalMulticast>},
    {"isLinkLocalUnicast", kMethod, "P", Check<IsLinkLocalUnicast>},
    {"isGlobalUnicast", kMethod, "P", Check<IsGlobalUnicast>},
    {"cidr", kGlobal, "s", [](const Args& a) { return ToCidr(a[0]); }},
    {"isCIDR", kGlobal, "s", [](const Args& a) { return Datum::Bool(!ToCidr(a[0]).is_error()); }},
    {"containsIP", kMethod, "CP", ContainsIp},
    {"containsIP", kMethod, "Cs", ContainsIp},
    {"containsCIDR", kMethod, "CC", ContainsCidr},
    {"containsCIDR", kMethod, "Cs", ContainsCidr},
    {"ip", kMethod, "C", [](const Args& a) { return Datum::Ip(a[0].str()); }},
    {"prefixLength", kMethod, "C", [](const Args& a) { return Datum::Int(a[0].prefix_length()); }},
    {"masked", kMethod, "C",
     [](const Args& a) {
       return Datum::Cidr(Masked(a[0].str(), a[0].prefix_length()), a[0].prefix_length());
     }},
};

}  // namespace

FunctionTable NetworkFunctions() { return kNetworkFunctions; }

}  // namespace kstage::cel
