#include "controllers/pod_probe_marker/real_site.h"

#include <filesystem>
#include <utility>

#include "controllers/pod_probe_marker/cri_messages.h"
#include "controllers/pod_probe_marker/http_probe.h"
#include "net/grpc_client.h"
#include "net/tcp.h"

namespace kstage::probes {
namespace {

constexpr Duration kLookupTimeout = 10s;
// The runtime kills a command that overruns. This much is allowed for it to say so.
constexpr Duration kKillAllowance = 2s;

Outcome TimedOut(Duration timeout) {
  return {false, fmt::format("timed out after {}", FormatDuration(timeout))};
}

// A file may be left from a runtime that is gone, and Docker's containerd does not speak CRI.
Result<std::string> AskVersion(EventLoop& loop, const std::string& socket) {
  GrpcClient runtime(loop, socket);
  std::optional<Result<std::string>> answer;
  const GrpcCall call(runtime, "/runtime.v1.RuntimeService/Version", "", kLookupTimeout,
                      [&](const GrpcReply& reply) { answer = reply.message; });
  loop.RunUntil([&] { return answer.has_value(); }, Time::max());
  return *std::move(answer);
}

class RealSite final : public ProbeSite {
 public:
  RealSite(EventLoop& loop, std::shared_ptr<GrpcClient> runtime, TlsContext tls, ProbeTarget target)
      : loop_(loop),
        runtime_(std::move(runtime)),
        tls_(std::move(tls)),
        target_(std::move(target)),
        deadline_(loop) {}

  void FindContainer(Done<std::optional<Container>> done) override {
    Call("ListContainers", cri::ListContainersRequest(target_.uid.str()), kLookupTimeout,
         [this, done](const GrpcReply& reply) {
           const Result<std::string> id = reply.message.and_then([this](const std::string& list) {
             return cri::NewestContainer(list, target_.container.str());
           });
           if (!id) return done(std::unexpected(id.error()));
           if (id->empty()) return done(std::nullopt);
           Call("ContainerStatus", cri::ContainerStatusRequest(*id), kLookupTimeout,
                [done](const GrpcReply& status) {
                  done(status.message.and_then(cri::ContainerFrom));
                });
         });
  }

  void Run(const Value& value, const Container& container, const std::string& ip, Duration timeout,
           Done<Outcome> done) override {
    const ProbeView probe(value);
    if (probe.runs_command()) {
      return Call(
          "ExecSync", cri::ExecSyncRequest(container.id, probe.command(), timeout),
          timeout + kKillAllowance, [timeout, done](const GrpcReply& reply) {
            done(reply.timed_out ? TimedOut(timeout) : reply.message.and_then(cri::OutcomeFrom));
          });
    }
    done_ = std::move(done);
    deadline_.After(timeout, [this, timeout] { Finish(TimedOut(timeout)); });
    if (probe.http_get().exists()) {
      http_.emplace(loop_, tls_, probe.http_get(), ip, std::bind_front(&RealSite::Finish, this));
      return;
    }
    const HostPort address{ip, static_cast<uint16_t>(probe.tcp_socket().port().integer())};
    tcp_.emplace(loop_, address, [this, address](const auto& stream) {
      Finish({stream.has_value(), stream
                                      ? ""
                                      : fmt::format("cannot connect to {}: {}", address.ToString(),
                                                    stream.error().message)});
    });
  }

 private:
  void Call(std::string_view method, std::string_view request, Duration timeout,
            GrpcCall::Done done) {
    call_.emplace(*runtime_, fmt::format("/runtime.v1.RuntimeService/{}", method), request, timeout,
                  std::move(done));
  }

  void Finish(Outcome outcome) {
    deadline_.Cancel();
    http_.reset();
    tcp_.reset();
    std::exchange(done_, nullptr)(std::move(outcome));
  }

  EventLoop& loop_;
  std::shared_ptr<GrpcClient> runtime_;
  TlsContext tls_;
  ProbeTarget target_;
  Done<Outcome> done_;
  Timer deadline_;
  std::optional<GrpcCall> call_;
  std::optional<HttpProbe> http_;
  std::optional<TcpConnector> tcp_;
};

}  // namespace

Result<ProbeSites> RealSites(EventLoop& loop, const std::string& cri_socket) {
  KSTAGE_ASSIGN(const TlsContext tls, TlsContext::ForClient({.insecure = true}));
  return [&loop, tls,
          runtime = std::make_shared<GrpcClient>(loop, cri_socket)](const ProbeTarget& target) {
    return std::make_unique<RealSite>(loop, runtime, tls, target);
  };
}

Result<std::string> FindCriSocket(EventLoop& loop, const std::string& folder) {
  std::string tried;
  for (const std::string_view name :
       {"containerd.sock", "containerd/containerd.sock", "k3s/containerd/containerd.sock",
        "crio.sock", "crio/crio.sock", "cri-dockerd.sock", "cri-dockerd/cri-dockerd.sock"}) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (std::error_code ignored; !std::filesystem::is_socket(path, ignored)) continue;
    const Result<std::string> version = AskVersion(loop, path);
    if (version) return path;
    tried += fmt::format("\n  {}: {}", path, version.error().message);
  }
  return Fail(
      "no containerd, crio or cri-dockerd answers under {}; name its socket with --cri-socket{}",
      folder, tried);
}

}  // namespace kstage::probes
