#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cluster/cluster.h"
#include "cluster/remote/api_client.h"
#include "cluster/remote/echo_parser.h"

namespace kstage {

// One watch request: turns its stream of lines into events. It may outlive the client.
class RemoteWatch final : public Watch {
 public:
  // `owner` ends with the cluster, which a callback may destroy between two events of one read.
  RemoteWatch(ApiClient& client, std::shared_ptr<EchoParser> parser, const Lifetime& owner,
              const Query& query, const std::string& resource_version, Duration timeout,
              std::move_only_function<void(const WatchEvent&)> on_event, Reply<void> on_end);

 private:
  void OnData(std::string_view bytes);
  void OnLine(std::string_view line);
  Value ParseLine(std::string_view line);
  void OnClosed(const ApiResult<std::string>& closed);
  void End(ApiResult<void> outcome);

  std::string server_;
  std::shared_ptr<EchoParser> parser_;
  JsonOptions json_options_;
  // Shared, so that it survives a call in which it destroys the watch.
  std::shared_ptr<std::move_only_function<void(const WatchEvent&)>> on_event_;
  Reply<void> on_end_;
  std::string partial_line_;
  std::shared_ptr<ApiClient::Call> call_;
  std::shared_ptr<bool> open_ = std::make_shared<bool>(true);
};

}  // namespace kstage
