#pragma once

#include <memory>
#include <optional>

#include "engine/engine.h"
#include "net/http_server.h"

namespace kstage::endpoint {
class Endpoint;
}

namespace kstage {

// All that `run` serves on its port, and who may call it.
class Routes {
 public:
  // Both must outlive it.
  Routes(const Configuration& configuration, const bool& stopping);
  ~Routes();

  // Serves them where the options say. The result is null if they name no place.
  Result<std::unique_ptr<HttpServer>> Listen(EventLoop& loop);

  // Until this call, only health is served. The engine must outlive this object.
  void Start(EventLoop& loop, Engine& engine, bool on_loopback);

 private:
  // The answer to a request that is turned away whatever its body is.
  std::optional<HttpResponse> Screen(const ServerRequest& head) const;
  HttpReply Serve(const ServerRequest& request);

  const Configuration& configuration_;
  const bool& stopping_;
  Engine* engine_ = nullptr;
  std::unique_ptr<endpoint::Endpoint> endpoint_;
};

}  // namespace kstage
