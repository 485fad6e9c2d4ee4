#include "controllers/integration/endpoint.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "controllers/integration/api.h"
#include "value/json.h"

namespace kstage::camel {

Endpoint Endpoint::Parse(std::string_view uri, const Value& more_parameters) {
  static const RE2 kStart(R"(^([a-zA-Z][a-zA-Z0-9+.-]*)(?::(?://)?([^?]*)|\?|$))");
  Endpoint endpoint;
  RE2::PartialMatch(uri, kStart, &endpoint.scheme, &endpoint.path);
  const size_t mark = uri.find('?');
  const std::string query =
      absl::StrReplaceAll(mark == std::string_view::npos ? "" : uri.substr(mark + 1),
                          {{"&amp;", "&"}, {"+", " "}, {"%20", " "}});
  for (const std::string_view item : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    endpoint.parameters = endpoint.parameters.With(pair.first, pair.second);
  }
  for (const auto& [name, value] : more_parameters.members()) {
    endpoint.parameters = endpoint.parameters.With(name, value.is_string() ? value : ToJson(value));
  }
  return endpoint;
}

bool Endpoint::serves_http() const {
  return IsAmong(scheme,
                 {"rest", "platform-http", "knative", "netty-http", "servlet", "cxf", "grpc"});
}

bool Endpoint::passive() const {
  return IsAmong(scheme, {"direct", "seda", "bean", "class", "browse", "controlbus", "dataformat",
                          "dataset", "language", "log", "mock", "ref", "stub", "validator"});
}

bool Endpoint::clocked() const { return literal && IsAmong(scheme, {"timer", "cron", "quartz"}); }

}  // namespace kstage::camel
