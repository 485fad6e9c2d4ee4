#include "local_cluster/serving.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "base/file.h"
#include "base/log.h"
#include "gateway/injector.h"
#include "kube/node.h"
#include "local_cluster/binaries.h"
#include "local_cluster/credentials.h"
#include "local_cluster/scratch_plane.h"
#include "results/store_feed.h"
#include "scenario/first_contents.h"
#include "served/served_cluster.h"

namespace kstage {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

Result<std::unique_ptr<ServedCluster>> ListenAsOrdered(EventLoop& loop, const ServeOrder& order,
                                                       ServedOptions options) {
  options.server.port = order.port;
  options.track_fields = order.track_fields;
  options.cleans_up = order.cleans_up || order.controller_manager == Filled::kByStandIns;
  return ServedCluster::Listen(loop, std::move(options));
}

void StartWork(ServedCluster& served, ServeOrder& order, const std::string& authority) {
  Coverage coverage{.scheduler = order.scheduler == Filled::kByStandIns,
                    .controller_manager = order.controller_manager == Filled::kByStandIns,
                    .kubelet = order.engine.has_value()};
  served.StartStandIns({.scheduler = coverage.scheduler,
                        .controller_manager = coverage.controller_manager,
                        .root_authority = authority,
                        .usage = order.engine ? order.engine->usage : kubelet::UsageConfig()});
  if (order.engine) coverage.Add(*order.engine);
  served.WarnOfGaps(std::move(coverage));
  if (order.engine) served.StartEngine(*std::move(order.engine));
}

void ServeUntil(EventLoop& loop, const ServeOrder& order, const std::function<bool()>& done) {
  while (!loop.RunUntil(done, loop.Now() + 1s)) {
    if (order.housekeeping) order.housekeeping();
  }
}

// Over HTTP/1.1, each watch takes a descriptor.
void AllowManyConnections() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// A terminal sends its Ctrl-C to every process in the foreground.
bool IsInForeground() {
  return std::ranges::any_of(std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
                             [](int fd) { return tcgetpgrp(fd) == getpgrp(); });
}

Result<std::map<PlaneComponent, std::string>> ObtainPrograms(const ServeOrder& order) {
  std::map<PlaneComponent, std::string> programs;
  for (const auto& [component, filled] :
       {std::pair(PlaneComponent::kScheduler, order.scheduler),
        std::pair(PlaneComponent::kControllerManager, order.controller_manager)}) {
    if (filled != Filled::kByProgram) continue;
    KSTAGE_ASSIGN(programs[component], Binaries().Obtain(std::string(ProgramOf(component))));
  }
  return programs;
}

class ScratchService {
 public:
  ScratchService(ServeOrder order, ScratchOrder scratch, ScratchPlane& plane)
      : order_(std::move(order)), scratch_(std::move(scratch)), plane_(plane) {
    for (const int signal : kEndingSignals)
      loop_.OnSignal(signal, [this, signal] { OnEndingSignal(signal); });
    loop_.OnSignal(SIGCHLD, [this] { OnChildExit(); });
  }

  Result<int> Run(const std::map<PlaneComponent, std::string>& programs) {
    KSTAGE_TRY(Assemble());
    KSTAGE_TRY(plane_.Launch(programs));
    KSTAGE_TRY(AwaitReady());
    if (end_) return *end_;
    KSTAGE_TRY(plane_.AddContext());
    KSTAGE_TRY(scratch_.on_ready(plane_.kubeconfig()));
    if (scratch_.command.empty()) {
      Log(LogLevel::kInfo, "serving on {}", served_->url());
    } else {
      KSTAGE_ASSIGN(command_,
                    ChildProcess::Start({.command = scratch_.command,
                                         .environment = {{"KUBECONFIG", plane_.kubeconfig()}},
                                         .input = STDIN_FILENO,
                                         .output = STDOUT_FILENO,
                                         .errors = STDERR_FILENO}));
    }
    // Only now, as the command should have the limit that its user has set.
    AllowManyConnections();
    ServeUntil(loop_, order_, [this] { return end_.has_value(); });
    return *end_;
  }

 private:
  Result<> Assemble() {
    KSTAGE_ASSIGN(const apiserver::Settings settings, ServerSettingsFrom(plane_.authority()));
    KSTAGE_ASSIGN(served_, ListenAsOrdered(loop_, order_, {.server = settings}));
    EmbeddedCluster& cluster = served_->cluster();
    if (order_.controller_manager == Filled::kByNobody) KSTAGE_TRY(cluster.Load(DefaultAccount()));
    Diagnostics diagnostics;
    LoadManifests(cluster, std::exchange(scratch_.objects, {}), diagnostics);
    KSTAGE_TRY(scratch_.report(diagnostics));
    awaited_nodes_ = LoadNodes(cluster, scratch_.nodes);
    // The user's own Stages may never make a node Ready.
    if (!order_.engine || !order_.engine->has_base_pack ||
        NodeSelectionModes(order_.engine->options.Without("manageAllNodes")) > 0) {
      awaited_nodes_.clear();
    }
    if (scratch_.record)
      feed_.emplace(loop_, cluster, scratch_.record, results::StoreFeed::Clock::kReal);
    StartWork(*served_, order_, settings.client_authorities);
    return plane_.WriteKubeconfig(served_->url());
  }

  bool TakesPods() const {
    return served_->started() &&
           !served_->cluster().Get({"v1", "ServiceAccount"}, "default", "default").is_null();
  }

  bool NodesAreReady() {
    const auto is_settled = [&](const std::string& name) {
      const Value node = served_->cluster().Get(kNode, "", name);
      return node.is_null() || NodeView(node).ready();
    };
    while (!awaited_nodes_.empty() && is_settled(awaited_nodes_.back())) awaited_nodes_.pop_back();
    return awaited_nodes_.empty();
  }

  // It also returns when the service is to end.
  Result<> AwaitReady() {
    const Time deadline = loop_.Now() + 2min;
    if (!loop_.RunUntil([&] { return end_ || TakesPods(); }, deadline))
      return Fail("the namespace default has got no account in time");
    while (!end_) {
      KSTAGE_ASSIGN(const bool schedules, plane_.SchedulerIsReady(loop_));
      if (schedules) break;
      if (loop_.Now() > deadline) return Fail("{} is not getting ready", kScheduler);
      loop_.RunFor(40ms);
    }
    if (!loop_.RunUntil([&] { return end_ || NodesAreReady(); }, deadline))
      Log(LogLevel::kWarning, "not all nodes are Ready yet");
    return {};
  }

  // A command may need the cluster to clean up, so it is told first, and killed only the second
  // time.
  void OnEndingSignal(int signal) {
    if (!command_ || std::exchange(command_is_told_, true)) {
      end_ = scratch_.command.empty() ? 0 : 128 + signal;
    } else if (signal != SIGINT || !IsInForeground()) {
      command_->Signal(signal);
    }
  }

  void OnChildExit() {
    if (const Result<> running = plane_.CheckComponents(); !running)
      end_ = std::unexpected(running.error());
    if (const std::optional<int> code = command_ ? command_->Wait(0s) : std::nullopt) end_ = *code;
  }

  ServeOrder order_;
  ScratchOrder scratch_;
  ScratchPlane& plane_;
  EventLoop loop_;
  std::unique_ptr<ServedCluster> served_;
  std::optional<results::StoreFeed> feed_;
  std::vector<std::string> awaited_nodes_;
  std::unique_ptr<ChildProcess> command_;
  bool command_is_told_ = false;
  std::optional<Result<int>> end_;
};

}  // namespace

Result<int> ServeScratchCluster(ServeOrder order, ScratchOrder scratch) {
  KSTAGE_ASSIGN(const auto programs, ObtainPrograms(order));
  KSTAGE_ASSIGN(const auto plane, ScratchPlane::Create(scratch.kubeconfig));
  return ScratchService(std::move(order), std::move(scratch), *plane).Run(programs);
}

Result<> ServeClusterIn(const std::filesystem::path& folder, ServeOrder order) {
  // A file that may not grow is then a failed write, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  AllowManyConnections();
  EventLoop loop;
  bool stopping = false;
  for (const int signal : kEndingSignals) loop.OnSignal(signal, [&] { stopping = true; });
  ServedOptions options{.file = folder / kObjectFile};
  KSTAGE_ASSIGN(const std::string authority, ReadFile(folder / "pki/ca.crt"));
  options.server.client_authorities = authority;
  KSTAGE_ASSIGN(options.server.identity, ReadIdentity(folder, "server"));
  KSTAGE_ASSIGN(options.server.token_secret, ReadFile(folder / "pki/service-accounts.key"));
  KSTAGE_ASSIGN(const auto served, ListenAsOrdered(loop, order, std::move(options)));
  StartWork(*served, order, authority);
  Log(LogLevel::kInfo, "serving on {}", served->url());
  ServeUntil(loop, order, [&] { return stopping; });
  KSTAGE_TRY(served->Stop());
  Log(LogLevel::kInfo, "stopped");
  return {};
}

Result<> ServeAsApiServer(apiserver::Settings settings, ServeOrder order, ScratchOrder scratch,
                          const std::optional<gateway::Odds>& faults) {
  AllowManyConnections();
  EventLoop loop;
  bool stopping = false;
  for (const int signal : kEndingSignals) loop.OnSignal(signal, [&] { stopping = true; });
  order.port = settings.port;
  if (faults) {
    settings.interpose = [&](HttpServer::Handler server) {
      const auto injector = std::make_shared<gateway::Injector>(
          loop, *faults, std::move(server), gateway::Hooks{.on_fault = gateway::LogFault});
      return [injector](const ServerRequest& request) { return injector->Serve(request, ""); };
    };
  }
  KSTAGE_ASSIGN(const auto served, ListenAsOrdered(loop, order, {.server = settings}));
  Diagnostics diagnostics;
  LoadManifests(served->cluster(), std::move(scratch.objects), diagnostics);
  KSTAGE_TRY(scratch.report(diagnostics));
  LoadNodes(served->cluster(), scratch.nodes);
  // Its own certificate will do as the authority that pods trust.
  StartWork(*served, order, settings.identity.certificate);
  ServeUntil(loop, order, [&] { return stopping; });
  return {};
}

}  // namespace kstage
