#include <absl/strings/numbers.h>

#include "base/log.h"
#include "endpoint/log_reader.h"
#include "endpoint/streams.h"
#include "net/byte_stream.h"

namespace kstage::endpoint {
namespace {

bool IsOn(std::string_view value) { return !value.empty() && value != "false" && value != "0"; }

Result<std::optional<int64_t>> Count(const RequestTarget& target, std::string_view name) {
  const std::string_view text = target.First(name);
  if (text.empty() || (name == "tail" && text == "all")) return std::nullopt;
  int64_t count = 0;
  if (!absl::SimpleAtoi(text, &count) || count < 0) return Fail("{} must be a count", name);
  return count;
}

Result<LogQuery> ParseQuery(const RequestTarget& target, Time now) {
  // A previous container writes no more.
  LogQuery query{.follow = IsOn(target.First("follow")) && !IsOn(target.First("previous")),
                 .timestamps = IsOn(target.First("timestamps"))};
  KSTAGE_ASSIGN(query.tail_lines,
                Count(target, target.First("tail").empty() ? "tailLines" : "tail"));
  KSTAGE_ASSIGN(query.limit_bytes, Count(target, "limitBytes"));
  KSTAGE_ASSIGN(const std::optional<int64_t> seconds, Count(target, "sinceSeconds"));
  if (seconds && *seconds <= INT32_MAX) query.since = now - std::chrono::seconds(*seconds);
  if (const std::string_view text = target.First("sinceTime"); !text.empty()) {
    const std::optional<Time> since = ParseTime(text);
    if (!since) return Fail("sinceTime must be as in 2025-01-01T00:00:00Z");
    query.since = *since;
  }
  return query;
}

// The head waits for the first batch, so that a bad file is an error for the caller.
class LogsFeed final : public HttpFeed {
 public:
  LogsFeed(EventLoop& loop, HttpOutlet& client, std::string path, const LogQuery& query)
      : client_(client),
        reader_(loop, std::move(path), query, std::bind_front(&LogsFeed::OnBatch, this)) {
    reader_.Request();
  }

  void OnRoom() override { reader_.Request(); }

 private:
  void OnBatch(const Result<LogReader::Batch>& batch) {
    if (!batch && !started_) return client_.Respond(HttpResponse::Text(400, batch.error().message));
    if (!batch) {
      Log(LogLevel::kWarning, "a log breaks off: {}", batch.error().message);
      return client_.Abort();
    }
    if (!std::exchange(started_, true)) client_.Begin(200, {{"content-type", "text/plain"}});
    std::string text;
    for (const LogReader::Piece& piece : batch->pieces) text += piece.text;
    client_.Write(text);
    if (batch->last) return client_.End();
    if (!client_.congested()) reader_.Request();
  }

  HttpOutlet& client_;
  LogReader reader_;
  bool started_ = false;
};

}  // namespace

Result<HttpFeed::Start> ServeLogs(const StreamRequest& request, const Value& item) {
  const std::string_view field =
      IsOn(request.target.First("previous")) ? "previousLogsFile" : "logsFile";
  if (item[field].str().empty()) return Fail("the rule for this container has no {}", field);
  KSTAGE_ASSIGN(const LogQuery query, ParseQuery(request.target, request.loop.Now()));
  return [&loop = request.loop, path = HostPath(item[field].str()), query](HttpOutlet& client) {
    return std::make_unique<LogsFeed>(loop, client, path, query);
  };
}

}  // namespace kstage::endpoint
