// Unmodified kubectl and Helm on a served cluster.
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "real/programs.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

std::string WebWith(std::string_view old_text, std::string_view new_text) {
  return absl::StrReplaceAll(kWebDeployment, {{old_text, new_text}});
}

void RollOutWeb(const Serving& serving) {
  serving.Kubectl({"apply", "-f", "-"}, kWebDeployment);
  serving.Kubectl({"rollout", "status", "deployment/web"});
}

TEST(Kubectl, AppliesAndDiffsOnTheClientSide) {
  const Serving serving;
  const Words apply{"apply", "-f", "-"};
  const std::string changed = WebWith("replicas: 2", "strategy: {type: Recreate}");
  EXPECT_EQ(serving.Kubectl(apply, kWebDeployment), "deployment.apps/web created\n");
  EXPECT_EQ(serving.Kubectl(apply, kWebDeployment), "deployment.apps/web unchanged\n");
  EXPECT_EQ(serving.Kubectl({"diff", "-f", "-"}, kWebDeployment), "");
  const Finished diff = serving.TryKubectl({"diff", "-f", "-"}, changed);
  EXPECT_EQ(diff.exit_code, 1);
  EXPECT_TRUE(diff.out.contains("+    type: Recreate")) << diff.out << diff.err;
  EXPECT_EQ(serving.Kubectl(apply, changed), "deployment.apps/web configured\n");
  EXPECT_EQ(
      serving.Kubectl({"get", "deployment/web", "-o=jsonpath={.spec.replicas} {.spec.strategy}"}),
      R"(1 {"type":"Recreate"})");
  EXPECT_TRUE(serving.TryKubectl(apply, WebWith("replicas", "replica"))
                  .err.contains("unknown field \"spec.replica\""));
  EXPECT_TRUE(serving.TryKubectl(apply, WebWith("replicas: 2", "replicas: -1"))
                  .err.contains("spec.replicas: Invalid value"));
}

TEST(Kubectl, AppliesOnTheServerSideAndMeetsConflicts) {
  const Serving serving;
  serving.Kubectl({"apply", "-f", "-"}, kWebDeployment);
  const Words apply{"apply", "--server-side", "-f", "-"};
  EXPECT_EQ(serving.Kubectl(apply, kWebDeployment), "deployment.apps/web serverside-applied\n");
  serving.Kubectl({"scale", "deployment/web", "--replicas=5"});
  const Finished conflict = serving.TryKubectl(apply, kWebDeployment);
  EXPECT_TRUE(conflict.err.contains("conflict") && conflict.err.contains(".spec.replicas"))
      << conflict.err;
  EXPECT_EQ(serving.Kubectl({"apply", "--server-side", "--force-conflicts", "-f", "-",
                             "-o=jsonpath={.spec.replicas}"},
                            kWebDeployment),
            "2");
}

TEST(Kubectl, ExplainsBuiltInAndCustomKinds) {
  const Serving serving;
  EXPECT_TRUE(serving.Kubectl({"explain", "deployment.spec.strategy"}).contains("rollingUpdate"));
  serving.Kubectl({"apply", "-f", "-"}, kGameCrd);
  serving.Kubectl({"wait", "--for=condition=Established", "crd/games.example.com"});
  EXPECT_TRUE(serving.Kubectl({"explain", "game.spec"}).contains("players\t<integer>"));
}

TEST(Kubectl, GetsTablesAndDescribes) {
  const Serving serving({"--nodes=1"});
  RollOutWeb(serving);
  const std::string all = serving.Kubectl({"get", "all", "-o=wide"});
  for (const char* cell : {"UP-TO-DATE", "2/2", "Running", "node-0", "service/kubernetes"})
    EXPECT_TRUE(all.contains(cell)) << cell << " is not in\n" << all;
  EXPECT_TRUE(serving.Kubectl({"describe", "deployment/web"}).contains("2 desired | 2 updated"));
  EXPECT_TRUE(serving.Kubectl({"describe", "node/node-0"}).contains("(2 in total)"));
  EXPECT_TRUE(serving.Kubectl({"describe", "pods"}).contains("Controlled By:  ReplicaSet/web-"));
}

TEST(Kubectl, WatchesChanges) {
  const Serving serving({"--nodes=1"});
  serving.Kubectl({"run", "early", "--image=none"});
  Subprocess watch({"kubectl", "get", "pods", "-w", "--output-watch-events"}, serving.options());
  ASSERT_TRUE(watch.WaitForOutput("early")) << watch.err();
  serving.Kubectl({"run", "late", "--image=none"});
  EXPECT_TRUE(watch.WaitForOutput("late    1/1")) << watch.out();
  serving.Kubectl({"delete", "pod/early"});
  EXPECT_TRUE(watch.WaitForOutput("DELETED")) << watch.out();
}

TEST(Kubectl, RollsOutAndBack) {
  const Serving serving({"--nodes=1"});
  RollOutWeb(serving);
  const auto settles_on = [&](const std::string& images) {
    serving.Kubectl({"rollout", "status", "deployment/web"});
    return Eventually(
        [&] { return serving.Kubectl({"get", "pods", "-o=jsonpath={..spec..image}"}) == images; });
  };
  serving.Kubectl({"set", "image", "deployment/web", "web=web:2"});
  EXPECT_TRUE(settles_on("web:2 web:2"));
  EXPECT_TRUE(serving.Kubectl({"rollout", "history", "deployment/web"}).contains("\n2 "));
  serving.Kubectl({"rollout", "undo", "deployment/web"});
  EXPECT_TRUE(settles_on("web:1 web:1"));
}

TEST(Kubectl, DrainsANodeAsFarAsABudgetAllows) {
  const Serving serving({"--nodes=2"});
  serving.Kubectl({"cordon", "node-1"});
  RollOutWeb(serving);
  serving.Kubectl({"uncordon", "node-1"});
  serving.Kubectl(
      {"create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=2"});
  Subprocess drain({"kubectl", "drain", "node-0"}, serving.options());
  EXPECT_TRUE(drain.WaitForOutput("would violate the pod's disruption budget")) << drain.err();
  serving.Kubectl({"patch", "poddisruptionbudget/web", "-p", R"({"spec": {"minAvailable": 1}})"});
  EXPECT_EQ(drain.Wait(), 0) << drain.err();
  serving.Kubectl({"rollout", "status", "deployment/web"});
  EXPECT_EQ(serving.Kubectl({"get", "pods", "-o=jsonpath={..nodeName}"}), "node-1 node-1");
}

TEST(Kubectl, IsToldWhatAnAccountCanDo) {
  const Serving serving;
  const auto can = [&](const std::string& verb) {
    return serving
        .TryKubectl({"auth", "can-i", verb, "pods", "--as=system:serviceaccount:default:default"})
        .out;
  };
  EXPECT_EQ(serving.Kubectl({"auth", "can-i", "delete", "nodes"}), "yes\n");
  EXPECT_EQ(can("list"), "no\n");
  serving.Kubectl({"create", "role", "reader", "--verb=list", "--resource=pods"});
  serving.Kubectl(
      {"create", "rolebinding", "reader", "--role=reader", "--serviceaccount=default:default"});
  EXPECT_EQ(can("list"), "yes\n");
  EXPECT_EQ(can("delete"), "no\n");
}

TEST(Kubectl, ReachesTheKubeletForLogsExecAndTop) {
  const ScratchFolder files;
  const Serving serving(
      {"--nodes=1", "-c", "-"},
      fmt::format(
          R"(
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterExec
metadata: {{name: all}}
spec: {{execs: [{{local: {{}}}}]}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterLogs
metadata: {{name: all}}
spec: {{logs: [{{logsFile: {}}}]}}
)",
          files.Write("web.log",
                      "2025-01-01T00:00:00Z stdout F one\n2025-01-01T00:00:01Z stdout F two\n")));
  RollOutWeb(serving);
  EXPECT_EQ(serving.Kubectl({"logs", "deployment/web", "--tail=1"}), "two\n");
  EXPECT_EQ(serving.Kubectl({"exec", "-i", "deployment/web", "--", "tr", "a-z", "A-Z"}, "here"),
            "HERE");
  EXPECT_EQ(serving.TryKubectl({"exec", "deployment/web", "--", "sh", "-c", "exit 4"}).exit_code,
            4);
  EXPECT_TRUE(serving.Kubectl({"top", "pods"}).contains(" 40m "));
  EXPECT_TRUE(serving.Kubectl({"top", "nodes"}).contains(" 80m "));
}

TEST(Kubectl, ScrapesMetricsAndNothingElseThroughANodesProxy) {
  const Serving serving({"--nodes=1", "-c", "-"}, R"(
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Metric
metadata: {name: up}
spec:
  path: /metrics/nodes/{nodeName}/up
  metrics: [{name: node_up, kind: gauge, dimension: node, value: "1.0"}]
)");
  const auto get = [&](const std::string& path, const std::string& user = "") {
    return serving.TryKubectl({"get", "--raw=/api/v1/nodes/" + path, "--as=" + user});
  };
  EXPECT_TRUE(get("node-0/proxy/metrics").out.contains("# TYPE kstage_"));
  EXPECT_TRUE(get("node-0/proxy/metrics/nodes/node-0/up").out.contains("node_up 1"));
  EXPECT_TRUE(get("node-0/proxy/metrics", "nobody").err.contains("Forbidden"));
  EXPECT_TRUE(get("absent/proxy/metrics").err.contains("NotFound"));
  EXPECT_TRUE(get("node-0/proxy/containerLogs/default/web/web").err.contains("NotFound"));
}

TEST(Helm, InstallsUpgradesAndRollsBack) {
  const Serving serving({"--nodes=2"});
  const std::string program = ProgramFrom("tests/local_cluster/environment.yml", "helm");
  const auto ready_after = [&](Words words) {
    words.insert(words.begin(), program);
    words.insert(words.end(), {"--wait", "--timeout=55s"});
    const Finished run = Subprocess::Run(std::move(words), serving.options());
    if (run.exit_code != 0) return run.err;
    return serving.Kubectl({"get", "deployment/shop", "-o=jsonpath={.status.readyReplicas}"});
  };
  EXPECT_EQ(ready_after({"install", "shop", "tests/local_cluster/chart", "--set=replicas=3"}), "3");
  EXPECT_EQ(serving.Kubectl({"get", "job/migrate", "-o=jsonpath={.status.succeeded}"}), "1");
  EXPECT_EQ(ready_after({"upgrade", "shop", "tests/local_cluster/chart", "--set=replicas=1"}), "1");
  EXPECT_EQ(ready_after({"rollback", "shop", "1"}), "3");
}

}  // namespace
}  // namespace kstage::testing
