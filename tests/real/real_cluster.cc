#include "real/real_cluster.h"

#include <absl/strings/str_join.h>

#include "support/values.h"

namespace kstage::testing {
namespace {

ControlPlaneOptions InFolder(ControlPlaneOptions options, const ScratchFolder& scratch) {
  if (options.folder.empty()) options.folder = scratch.path() / "plane";
  return options;
}

void CreateUnlessPresent(RealCluster& real, Resource resource, const std::string& ns,
                         const std::string& name) {
  const auto created = Await<ApiResult<Value>>(real.executor(), [&](const auto& reply) {
    real.cluster().Send({.verb = Request::Verb::kCreate,
                         .resource = std::make_shared<Resource>(std::move(resource)),
                         .ns = ns,
                         .body = Value::Object().WithPath({"metadata", "name"}, name)},
                        reply);
  });
  if (!created && created.error().reason != "AlreadyExists") Must(created);
}

}  // namespace

ClientConfig LoadKubeconfig(const std::string& path) {
  return Must(
      LoadClientConfig({.kubeconfig = path, .environment = [](const std::string&) { return ""; }}));
}

RealCluster::RealCluster(ControlPlaneOptions options)
    : plane_(Must(ControlPlane::Start(InFolder(std::move(options), scratch_)))),
      cluster_(loop_, LoadKubeconfig(kubeconfig())) {
  PrepareNamespace("default");
}

RealCluster& RealCluster::Shared() {
  static RealCluster shared;
  return shared;
}

void RealCluster::PrepareNamespace(const std::string& name) {
  CreateUnlessPresent(*this, {"v1", "Namespace", "namespaces"}, "", name);
  CreateUnlessPresent(*this, {"v1", "ServiceAccount", "serviceaccounts", true}, name, "default");
}

std::string RealCluster::NewNamespace() {
  std::string name = fmt::format("test-{}", ++namespaces_);
  PrepareNamespace(name);
  return name;
}

bool RealCluster::Eventually(const std::function<bool()>& done) {
  return loop_.RunUntil(done, loop_.Now() + kPatience);
}

Finished RealCluster::TryKubectl(std::vector<std::string> arguments,
                                 const std::string& input) const {
  // Without a cache that outlives one run, kubectl would repeat discovery each time.
  arguments.insert(arguments.begin(), {"kubectl", "--kubeconfig=" + kubeconfig(),
                                       "--cache-dir=" + (scratch_.path() / "kubectl").string()});
  return Subprocess::Run(std::move(arguments), {.input = input});
}

std::string RealCluster::Kubectl(std::vector<std::string> arguments,
                                 const std::string& input) const {
  const std::string text = absl::StrJoin(arguments, " ");
  Finished finished = TryKubectl(std::move(arguments), input);
  if (finished.exit_code != 0) throw std::runtime_error("kubectl " + text + ": " + finished.err);
  return std::move(finished.out);
}

}  // namespace kstage::testing
