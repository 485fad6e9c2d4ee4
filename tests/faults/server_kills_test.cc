// A real API server is killed again and again while pods come and go. $KSTAGE_KILLS says how often.
#include <absl/strings/numbers.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cli/kstage.h"
#include "kube/pod.h"
#include "runtime/runtime.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

class ServerKills : public ::testing::Test {
 protected:
  static constexpr int kBatch = 30;

  // It runs as the service account of `kstage manifests`, which has the generated roles alone.
  void StartKstage() {
    w.real().Kubectl({"create", "-f", "-"},
                     Kstage({"manifests", "--crds=false", "--manage-all-nodes"}).out);
    const std::string token = w.real().Kubectl({"-n", "kube-system", "create", "token", "kstage"});
    const Value admin = Yaml(Contents(w.real().kubeconfig()));
    const Value user = admin["users"].at(0).With(
        "user", Value::Object({{"tokenFile", folder.Write("token", token)}}));
    const std::string kubeconfig =
        folder.Write("kubeconfig", ToYaml(admin.With("users", Value::Array({user}))));
    kstage.emplace(KstageCommand(
        {"run", "--kubeconfig", kubeconfig, "--manage-all-nodes", "--cidr=10.0.0.0/16"}));
  }

  static std::string PodName(int batch, int i) { return fmt::format("p-{}-{}", batch, i); }

  // Creates a batch and deletes the one before it. Returns when `answers` have come.
  void Churn(int batch, int answers) {
    const auto count = std::make_shared<int>(0);
    const auto send = [&](Request request) {
      request.resource = pods;
      request.ns = "default";
      w.real().cluster().Send(std::move(request), [count](auto&&) { ++*count; });
    };
    for (int i = 0; i < kBatch; ++i) {
      send({.verb = Request::Verb::kDelete, .name = PodName(batch - 1, i)});
      send({.verb = Request::Verb::kCreate, .body = Pod(PodName(batch, i), "node")});
    }
    ASSERT_TRUE(w.real().Eventually([&] { return *count >= answers; }));
  }

  // Waits for the middle of kstage's own writes, where the server is then killed.
  void AwaitRemovals(int batch, int removals) {
    // Not a bare watch, which a busy server may close.
    Metrics metrics;
    Runtime observer(w.executor(), w.real().cluster(), metrics, {});
    int seen = 0;
    const Collection::Listener listener(
        observer.cache().Open(kPod),
        {.on_change = [&](const ObjectKey&, const Value&, const Value& after) {
          if (after.is_null()) ++seen;
        }});
    ASSERT_TRUE(w.real().Eventually([&] { return listener->synced(); }));
    seen = 0;
    Churn(batch, 0);
    ASSERT_TRUE(w.real().Eventually([&] { return seen >= removals; }))
        << Stranded() << kstage->err();
  }

  bool BecomesReady(const std::string& name) {
    return w.Eventually([&] { return w.user().Apply(Pod(name, "node")).has_value(); }) &&
           w.Eventually([&] { return PodView(w.Get(kPod, name)).ready(); });
  }

  // The pods that are not Ready, or are being deleted.
  std::string Stranded() {
    std::string names;
    for (const Value& pod : w.List(kPod)) {
      const PodView view(pod);
      if (view.terminating() || !view.ready()) names += fmt::format(" {}", view.name());
    }
    return names;
  }

  RealWorld w{
      {.extra_flags = {{PlaneComponent::kApiServer,
                        {"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"}}}}};
  ResourcePtr pods = Must(w.user().Resolve(kPod));
  ScratchFolder folder;
  std::optional<Subprocess> kstage;
};

TEST_F(ServerKills, StrandNothing) {
  int kills = 2;
  if (const char* wanted = std::getenv("KSTAGE_KILLS")) {
    ASSERT_TRUE(absl::SimpleAtoi(wanted, &kills));
  }
  w.Apply(Node("node"));
  // Giving it an owner takes the right to delete it.
  w.Apply(Yaml(R"({apiVersion: coordination.k8s.io/v1, kind: Lease,
                   metadata: {name: node, namespace: kube-node-lease}})"));
  StartKstage();
  ASSERT_TRUE(BecomesReady("first")) << kstage->err();

  for (int kill = 1; kill <= kills; ++kill) {
    Churn(2 * kill, 2 * kBatch);
    AwaitRemovals(2 * kill + 1, 1 + kill % 10);
    const Time killed = w.executor().Now();
    Must(w.real().plane().Restart(PlaneComponent::kApiServer));
    const Time ready = w.executor().Now();
    ASSERT_TRUE(BecomesReady(fmt::format("after-{}", kill))) << kstage->err();
    using Seconds = std::chrono::duration<double>;
    fmt::print("kill {}: /readyz after {:.1f} s, a new pod Ready {:.2f} s after that\n", kill,
               Seconds(ready - killed).count(), Seconds(w.executor().Now() - ready).count());
    ASSERT_TRUE(w.Eventually([&] { return Stranded().empty(); })) << Stranded() << kstage->err();
  }

  const std::vector<Value> left = w.List(kPod);
  std::set<std::string_view> addresses;
  for (const Value& pod : left) addresses.insert(PodView(pod).ip());
  EXPECT_EQ(addresses.size(), left.size());
  for (const char* symptom : {"suspended", "polled", "failed on"}) {
    EXPECT_FALSE(kstage->err().contains(symptom)) << kstage->err();
  }
}

}  // namespace
}  // namespace kstage::testing
