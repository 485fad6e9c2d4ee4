#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "apiserver/server.h"
#include "cluster/embedded/embedded_cluster.h"
#include "controllers/stand_ins/stand_ins.h"
#include "engine/engine.h"
#include "gaps/survey.h"
#include "net/certificate_authority.h"

namespace kstage {

namespace endpoint {
class Endpoint;
}
class WriteBehind;

struct ServedOptions {
  apiserver::Settings server;
  // Where the objects are kept from one process to the next. If it is empty, they are not.
  std::string file;
  bool track_fields = true;
  // Whether it collects garbage and empties namespaces, which is a controller manager's work.
  bool cleans_up = true;
};

// The names by which pods know the API server.
std::vector<std::string> InClusterHosts();

// New keys for a server that believes the clients of this authority.
Result<apiserver::Settings> ServerSettingsFrom(const CertificateAuthority& authority);

// An embedded cluster over HTTPS on the real clock, and what works on it in this process. It
// answers while the loop runs, so what is loaded or started before that is there for the first
// request.
class ServedCluster {
 public:
  // An API server alone.
  static Result<std::unique_ptr<ServedCluster>> Listen(EventLoop& loop, ServedOptions options);
  ~ServedCluster();

  // Also installs those of the configuration's CRDs and webhooks that are missing, and serves the
  // kubelet endpoint and the metrics API. Each of the two may be called once.
  void StartEngine(Configuration configuration);
  void StartStandIns(StandInRoles roles);
  // From now on, logs each gap once, a moment after its first object comes.
  void WarnOfGaps(Coverage coverage);

  // Closes the port, and writes what the file lacks. The loop must not run again.
  Result<> Stop();

  uint16_t port() const { return server_->port(); }
  std::string url() const { return fmt::format("https://127.0.0.1:{}", port()); }
  EmbeddedCluster& cluster() { return cluster_; }
  // Whether the engine, if there is one, has listed all that it needs.
  bool started() const { return !engine_ || engine_->started(); }

 private:
  ServedCluster(EventLoop& loop, const ServedOptions& options);

  void LoadIfMissing(const Value& object);
  void LogNewGaps();
  HttpReply ServeAsKubelet(const ServerRequest& request);

  EventLoop& loop_;
  EmbeddedCluster cluster_;
  std::unique_ptr<WriteBehind> file_;
  std::unique_ptr<GapSurvey> survey_;
  std::set<std::string> logged_gaps_;
  bool has_news_ = false;
  Timer news_timer_{loop_};
  std::unique_ptr<Cluster> stand_ins_client_;
  std::unique_ptr<StandIns> stand_ins_;
  std::unique_ptr<Cluster> engine_client_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<endpoint::Endpoint> endpoint_;
  std::unique_ptr<apiserver::Server> server_;
};

}  // namespace kstage
