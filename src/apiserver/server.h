#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cluster/embedded/embedded_cluster.h"
#include "net/http_server.h"

namespace kstage::apiserver {

struct Settings {
  uint16_t port = 0;  // On 127.0.0.1. With 0, any that is free.
  TlsIdentity identity;
  // In PEM. Their certificates name a user and that user's groups.
  std::string client_authorities;
  // Signs the tokens of service accounts, which are good for as long as it stays the same.
  std::string token_secret;
  // Where Services get their addresses; empty for the usual range.
  std::string service_range;
  // Whether a pod needs its ServiceAccount, and gets that one's token.
  bool gives_pods_accounts = true;
  // They are logged, and come as warnings with the reply to the first write.
  std::vector<std::string> caveats;
  // May be empty. It is given what answers requests, and gives what answers them instead.
  std::function<HttpServer::Handler(HttpServer::Handler)> interpose;
};

// Where a webhook's URL names the engine in this process.
inline constexpr std::string_view kOwnWebhooks = "https://kstage.invalid";

// What the engine in this process does for the server.
struct Neighbours {
  // Answers as a kubelet does: logs, exec, attach and port-forward; and the metrics API.
  std::function<HttpReply(const ServerRequest&)> kubelet;
  // The `response` to an AdmissionReview's `request` at a path of kOwnWebhooks; null if none is
  // there.
  std::function<Value(std::string_view path, const Value& request)> admit;
};

// A served EmbeddedCluster over HTTPS, until it is destroyed. The cluster must outlive it, and what
// its neighbours use must outlive it too.
class Server {
 public:
  // Adds those of a new server's first objects that the cluster lacks.
  static Result<std::unique_ptr<Server>> Listen(EventLoop& loop, EmbeddedCluster& cluster,
                                                Settings settings);
  ~Server();

  uint16_t port() const;
  void SetNeighbours(Neighbours neighbours);

 private:
  class Parts;
  Server();

  std::unique_ptr<Parts> parts_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace kstage::apiserver
