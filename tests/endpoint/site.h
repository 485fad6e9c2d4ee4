#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/http_message.h"
#include "net/piped_process.h"
#include "net/reserved_port.h"
#include "world/world.h"

namespace kstage::testing {

using Words = std::vector<std::string>;

// What makes a node the site's.
inline constexpr std::string_view kManaged = "metadata: {labels: {site: ''}}";

// A rule of the endpoint, as YAML. `name` may be "namespace/name".
std::string Rule(std::string_view kind, std::string_view name, std::string_view spec);

// A real cluster whose kubelet is the binary of this build, with only the CRDs and the rights that
// `kstage manifests` prints for it. It checks callers against the cluster's authority.
//
// The node "node" runs the pods "own" and "any" in the namespaces "files" and "live". Each has
// rules of all four kinds: "own" namespaced ones and "any" Cluster ones, from a file or from the
// cluster as the namespace says. Every rule leads to its pod's "NAMESPACE-NAME": as the line of
// NAMESPACE-NAME.log, in $WHO, or as the greeting on port 80.
class Site {
 public:
  Site();

  RealWorld& world() { return world_; }
  EventLoop& loop() { return world_.real().executor(); }
  const ScratchFolder& folder() const { return folder_; }
  Subprocess& kstage() { return *kstage_; }
  uint16_t port() const { return port_.number(); }
  const CertificateAuthority& authority() { return world_.real().plane().authority(); }
  const TlsIdentity& identity() const { return identity_; }

  bool Eventually(const std::function<bool()>& condition) { return world_.Eventually(condition); }
  // Runs a pod in the namespace "default".
  void AddPod(const std::string& name, std::string_view more = "{}",
              const std::string& node = "node");
  // Returns once kstage has a rule for the stream at `target`.
  void AddRule(const std::string& rule, const std::string& target);

  Words KubectlCommand(Words arguments);
  Finished Kubectl(Words arguments, const SubprocessOptions& options = {});
  // A request straight to kstage.
  HttpResponse Call(const std::string& target, const TlsIdentity& caller,
                    std::string method = "GET");
  HttpResponse Get(const std::string& target) { return Call(target, identity_); }

 private:
  void Populate();
  std::string RulesFor(const std::string& ns) const;
  std::string AccountKubeconfig();

  ScratchFolder folder_;
  RealWorld world_;
  ReservedPort port_;
  TlsIdentity identity_;
  std::unique_ptr<Subprocess> kstage_;
};

// The one that all tests share. It is started on first use.
Site& site();

// A kubectl that a test talks to. It is killed on destruction, and its output waits until it is
// read.
class Conversation {
 public:
  explicit Conversation(Words arguments, bool terminal = false,
                        const std::string& transport = "websocket");

  PipedProcess& process() { return *process_; }
  void Say(std::string_view text) { process_->stream().Write(text); }
  bool Hears(std::string_view text);
  std::string_view heard() { return process_->stream().input(); }
  std::optional<int> AwaitExit();

 private:
  std::unique_ptr<PipedProcess> process_;
};

// What makes kubectl speak "websocket" or "spdy" to the API server.
std::map<std::string, std::string> Speaking(const std::string& transport);

// A TCP connection to a port of loopback.
std::unique_ptr<ByteStream> Dial(uint16_t port);
// Runs the loop until the stream's input holds the text, or ends.
bool Brings(ByteStream& stream, std::string_view text);

bool Runs(pid_t pid);

// A `kubectl port-forward` from a free port.
class Forwarding {
 public:
  Forwarding(const std::string& ns, const std::string& pod, int port,
             const std::string& transport = "websocket");

  std::unique_ptr<ByteStream> Connect() const { return Dial(port_); }
  Subprocess& kubectl() { return kubectl_; }

 private:
  Subprocess kubectl_;
  uint16_t port_ = 0;
};

}  // namespace kstage::testing
