#include "net/http_message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

namespace kstage {

std::string_view FindHeader(const HttpHeaders& headers, std::string_view name) {
  const auto found = std::ranges::find(headers, name, &HttpHeaders::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

Result<> CheckHeaders(const HttpHeaders& headers) {
  const auto in_name = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_.~%").contains(c);
  };
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c); };
  for (const auto& [name, value] : headers) {
    if (name.empty() || !std::ranges::all_of(name, in_name)) {
      return Fail("{:?} is not a header name", name);
    }
    if (std::ranges::any_of(value, is_control) || value.starts_with(' ') || value.ends_with(' ')) {
      return Fail("the {} header holds a control character, or starts or ends with a space", name);
    }
  }
  return {};
}

void AppendHeaders(const HttpHeaders& headers, std::string& out) {
  for (const auto& [name, value] : headers) {
    out.append(name).append(": ").append(value).append("\r\n");
  }
}

std::string BasicAuthorization(std::string_view credentials) {
  return "Basic " + absl::Base64Escape(credentials);
}

}  // namespace kstage
