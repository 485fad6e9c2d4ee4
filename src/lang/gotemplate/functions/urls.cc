#include <absl/strings/ascii.h>

#include <algorithm>

#include "lang/gotemplate/escape.h"
#include "lang/gotemplate/library.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

// Removes the first `mark` and what follows from `text`, and returns what followed.
std::string_view CutAfter(std::string_view& text, char mark) {
  const size_t at = text.find(mark);
  const std::string_view tail = at == std::string_view::npos ? "" : text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

std::string_view CutScheme(std::string_view& text) {
  const std::string_view scheme = text.substr(0, text.find(':'));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.';
  };
  if (scheme == text || !absl::ascii_isalpha(text[0]) || !std::ranges::all_of(scheme, allowed))
    return "";
  text.remove_prefix(scheme.size() + 1);
  return scheme;
}

std::string_view CutAuthority(std::string_view& text) {
  if (!text.starts_with("//")) return "";
  const std::string_view authority = text.substr(0, text.find('/', 2)).substr(2);
  text.remove_prefix(2 + authority.size());
  return authority;
}

Datum Parse(const Args& a) {
  std::string_view rest = a[0].str();
  const auto fragment = PercentDecode(CutAfter(rest, '#'));
  const std::string_view query = CutAfter(rest, '?');
  const std::string_view scheme = CutScheme(rest);
  const std::string_view opaque =
      !scheme.empty() && !rest.starts_with('/') ? std::exchange(rest, "") : "";
  const std::string_view authority = CutAuthority(rest);
  const size_t at = authority.rfind('@');
  const std::string_view host = authority.substr(at + 1);
  const size_t colon = host.ends_with(']') ? std::string_view::npos : host.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? "" : host.substr(colon + 1);
  std::string_view name = host.substr(0, colon);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const auto path = PercentDecode(rest);
  if (!fragment || !path || rest.starts_with(':') || host.contains(' ') ||
      !std::ranges::all_of(port, absl::ascii_isdigit) ||
      std::ranges::any_of(a[0].str(), absl::ascii_iscntrl)) {
    return a.context.Fail("{} is not a URL", lang::Excerpt(a[0].str()));
  }
  const Datum url = a.context.NewDict();
  const auto put = [&](std::string_view key, std::string_view text) {
    a.context.Put(url, key, a.String(text));
  };
  put("scheme", absl::AsciiStrToLower(scheme));
  put("opaque", opaque);
  put("userinfo", at == std::string_view::npos ? "" : authority.substr(0, at));
  put("host", host);
  put("hostname", name);
  put("path", *path);
  put("query", query);
  put("fragment", *fragment);
  return url;
}

Datum Join(const Args& a) {
  const auto part = [&](std::string_view key) {
    const Datum value = a[0].Find(key).value_or(Datum::View(""));
    if (!value.is_string()) a.context.Fail("\"{}\" must be a string", key);
    return std::string(value.str());
  };
  const auto marked = [](std::string_view before, const std::string& text, std::string_view after) {
    return text.empty() ? "" : fmt::format("{}{}{}", before, text, after);
  };
  const std::string scheme = marked("", part("scheme"), ":");
  const std::string authority = marked("", part("userinfo"), "@") + part("host");
  const std::string path = PercentEncode(part("path"), "$&+,/:;=@");
  std::string body = part("opaque");
  if (body.empty()) {
    if (!authority.empty() || (!scheme.empty() && !path.empty())) body = "//" + authority;
    if (!authority.empty() && !path.empty() && !path.starts_with('/')) body += '/';
    body += path;
  }
  return a.String(scheme + body + marked("?", part("query"), "") +
                  marked("#", PercentEncode(part("fragment"), "$&+,/:;=@?!()*"), ""));
}

constexpr Function kUrlFunctions[] = {
    {"urlParse", "s", Parse},
    {"urlJoin", "d", Join},
};

}  // namespace

FunctionTable UrlFunctions() { return kUrlFunctions; }

}  // namespace kstage::gotemplate
