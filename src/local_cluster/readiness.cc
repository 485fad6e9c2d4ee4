#include "local_cluster/readiness.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include "base/file.h"

namespace kstage {

Result<std::unique_ptr<HttpClient>> ProbeClient(EventLoop& loop, const std::string& server,
                                                const TlsIdentity& identity) {
  Route route;
  KSTAGE_ASSIGN(route.server, Url::Parse(server));
  KSTAGE_ASSIGN(route.tls, TlsContext::ForClient({.insecure = true}, identity));
  return std::make_unique<HttpClient>(loop, std::move(route),
                                      HttpLimits{.connect_timeout = 2s, .request_timeout = 5s});
}

std::optional<int> StatusOfGet(EventLoop& loop, HttpClient& client, const std::string& target) {
  bool done = false;
  std::optional<int> status;
  client.Send({.target = target}, [&](const Result<HttpResponse>& response) {
    done = true;
    if (response) status = response->status;
  });
  loop.RunUntil([&] { return done; }, Time::max());
  return status;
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
