#include "cluster/remote/remote_watch.h"

#include "cluster/remote/api_requests.h"
#include "cluster/remote/api_responses.h"

namespace kstage {
namespace {

constexpr size_t kLongestEvent = size_t{64} << 20;
// How long past its timeout a watch may stay open before we take the server for gone.
constexpr Duration kGrace = 30s;

}  // namespace

RemoteWatch::RemoteWatch(ApiClient& client, std::shared_ptr<EchoParser> parser,
                         const Lifetime& owner, const Query& query,
                         const std::string& resource_version, Duration timeout,
                         std::move_only_function<void(const WatchEvent&)> on_event,
                         Reply<void> on_end)
    : server_(client.server()),
      parser_(std::move(parser)),
      json_options_{.drop_managed_fields = !query.keep_managed_fields},
      on_event_(std::make_shared<decltype(on_event)>(owner.Guard(std::move(on_event)))),
      on_end_(owner.Guard(std::move(on_end))),
      call_(client.Stream(
          WatchRequest(query, resource_version, timeout), timeout + kGrace,
          [this](std::string_view bytes) { OnData(bytes); },
          [this](const ApiResult<std::string>& closed) { OnClosed(closed); })) {}

void RemoteWatch::OnData(std::string_view bytes) {
  // Any line may end the watch, or make its owner destroy it.
  const std::weak_ptr<bool> open = open_;
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    if (partial_line_.empty()) {
      OnLine(bytes.substr(0, end));
    } else {
      OnLine(std::exchange(partial_line_, {}).append(bytes.substr(0, end)));
    }
    if (open.expired()) return;
    bytes.remove_prefix(end + 1);
  }
  partial_line_ += bytes;
  if (partial_line_.size() > kLongestEvent) {
    End(std::unexpected(UnreadableAnswer(server_, "a watch event has no end")));
  }
}

void RemoteWatch::OnLine(std::string_view line) {
  if (line.empty()) return;
  const ApiResult<WatchEvent> event = WatchEventOf(ParseLine(line), server_);
  if (!event) return End(std::unexpected(event.error()));
  const auto on_event = on_event_;
  (*on_event)(*event);
}

Value RemoteWatch::ParseLine(std::string_view line) {
  // How an API server writes the commonest events.
  for (const auto& [type, start] : {std::pair<std::string_view, std::string_view>(
                                        "MODIFIED", R"({"type":"MODIFIED","object":)"),
                                    {"ADDED", R"({"type":"ADDED","object":)"}}) {
    if (!line.starts_with(start) || !line.ends_with('}')) continue;
    const Result<Value> object =
        parser_->Parse(line.substr(start.size(), line.size() - start.size() - 1), json_options_);
    if (object) return Value::Object({{"type", type}, {"object", *object}});
  }
  return ParseJson(line, json_options_).value_or(Value());
}

void RemoteWatch::OnClosed(const ApiResult<std::string>& closed) {
  if (!closed) return End(std::unexpected(closed.error()));
  if (partial_line_.empty()) return End({});
  End(std::unexpected(UnreadableAnswer(server_, "a watch ended in the middle of an event")));
}

void RemoteWatch::End(ApiResult<void> outcome) {
  call_.reset();
  open_.reset();
  std::exchange(on_end_, nullptr)(std::move(outcome));
}

}  // namespace kstage
