#include "validation/text_formats.h"

#include <absl/strings/escaping.h>

#include <string>
#include <utility>

#include "lang/cel/timestamp.h"
#include "lang/text/regex.h"
#include "validation/field.h"

namespace kstage::validation {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFormatPatterns[] = {
    {"uuid", "(?i)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$"},
    {"uuid3", "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?3[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}$"},
    {"uuid4", "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$"},
    {"uuid5", "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?5[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}$"},
    {"uri", "^([a-zA-Z][a-zA-Z0-9+.-]*:|/)[^\\x00-\\x1f]*$"},
    {"email", "^[^@]*[^@ ]@[^@ ]+$"},
    {"hostname",
     "^[\\pL\\d]([\\pL\\d-]{0,61}[\\pL\\d])?(\\.[\\pL\\d]([\\pL\\d-]{0,61}[\\pL\\d])?)*$"},
    {"mac", "(?i)^([0-9a-f]{2}([:-][0-9a-f]{2}){5,19}|[0-9a-f]{4}(\\.[0-9a-f]{4}){2,9})$"},
    {"duration", "^(0|.*\\d\\s*(ns|us|µs|[mshdw]|nano|micro).*)$"},
    {"hexcolor", "(?i)^#?([0-9a-f]{3}){1,2}$"},
    {"bsonobjectid", "(?i)^[0-9a-f]{24}$"},
    {"ssn", "^\\d{3}[- ]?\\d{2}[- ]?\\d{4}$"}};

}  // namespace

bool HasFormat(std::string_view text, std::string_view format) {
  if (format == "date-time" || format == "datetime") return cel::ParseTimestamp(text).has_value();
  if (format == "date") return cel::ParseTimestamp(std::string(text) + "T00:00:00Z").has_value();
  if (format == "ipv4") return kIpAddress.holds(text) && text.contains('.');
  if (format == "ipv6") return kIpAddress.holds(text) && text.contains(':');
  if (format == "cidr") return kCidr.holds(text);
  if (format == "k8s-short-name") return kDnsLabel.holds(text);
  if (format == "k8s-long-name") return kDnsSubdomain.holds(text);
  if (std::string bytes; format == "byte")
    return text.size() % 4 == 0 && absl::Base64Unescape(text, &bytes);
  for (const auto& [name, pattern] : kFormatPatterns) {
    if (name == format) return lang::Regex::Compile(pattern)->FoundIn(text);
  }
  return true;
}

}  // namespace kstage::validation
