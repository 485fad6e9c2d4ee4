#include "local_cluster/readiness.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "base/file.h"

namespace kstage {

Result<std::unique_ptr<HttpClient>> ProbeClient(EventLoop& loop, const std::string& server,
                                                const std::string& authority,
                                                const TlsIdentity& identity) {
  Route route;
  KSTAGE_ASSIGN(route.server, Url::Parse(server));
  KSTAGE_ASSIGN(route.tls, TlsContext::ForClient({authority}, identity));
  return std::make_unique<HttpClient>(loop, std::move(route),
                                      HttpLimits{.connect_timeout = 2s, .request_timeout = 5s});
}

bool Answers(EventLoop& loop, HttpClient& client, const std::string& target) {
  std::optional<bool> ok;
  client.Send({.target = target},
              [&](const Result<HttpResponse>& response) { ok = response && response->ok(); });
  loop.RunUntil([&] { return ok.has_value(); }, Time::max());
  return *ok;
}

std::string TellingLines(const std::string& log) {
  constexpr size_t kMostBytes = 1500;
  const std::string text = ReadFile(log).value_or("");
  const std::string_view all = absl::StripAsciiWhitespace(text);
  std::optional<size_t> error;
  for (const char* mark : {"Error: ", "\"command failed\""}) {
    if (const size_t at = text.rfind(mark); at != std::string::npos)
      error = std::max(at, error.value_or(0));
  }
  if (error) return text.substr(*error, text.find('\n', *error) - *error);
  if (all.size() <= kMostBytes) return std::string(all);
  return std::string(all.substr(all.find('\n', all.size() - kMostBytes) + 1));
}

}  // namespace kstage
