// `programs` and `run` in Scenarios, with kubectl and short scripts as the programs.
#include <gtest/gtest.h>

#include <csignal>

#include "gateway/processes.h"
#include "real/real_cluster.h"
#include "real/user_home.h"
#include "served/serving.h"

namespace kstage::testing {
namespace {

// It answers the ConfigMap "order" with a receipt, and then marks the order as done. $RECEIPT is
// the receipt's name: "generateName: r-" makes it a bug to do that twice.
constexpr std::string_view kClerk = R"sh(
until kubectl get configmap order -o name; do :; done
until kubectl get configmap -l done=yes -o name | grep order; do
  echo "{apiVersion: v1, kind: ConfigMap, metadata: {$RECEIPT, labels: {is: receipt}}}" >receipt-$$.yaml
  if sed '1i---' receipt-$$.yaml | kubectl create --validate=false -f - 2>&1 | grep -e created -e exists; then
    kubectl label --overwrite configmap order done=yes
  fi
done
exec sleep 1000
)sh";

constexpr std::string_view kOrdering = R"(
  - apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: order}}]}
  - expect: {kind: ConfigMap, name: order, match: {metadata: {labels: {done: "yes"}}}, within: 1m}
  - expect: {kind: ConfigMap, selector: is=receipt, count: 1, within: 10ms}
)";

class Programs : public ::testing::Test {
 protected:
  void Write(std::string_view programs, std::string_view steps) {
    folder_.Write("tests/clerk.sh", kClerk);
    folder_.Write(
        "tests/it.yaml",
        fmt::format("apiVersion: kstage.dev/v1alpha1\nkind: Scenario\nmetadata: {{name: it}}\n"
                    "spec:\n  programs: [{}]\n  steps:{}",
                    programs, steps));
  }
  void WriteClerk(std::string_view receipt) {
    Write(fmt::format("{{name: clerk, command: [sh, clerk.sh], env: {{RECEIPT: '{}'}}}}", receipt),
          kOrdering);
  }
  Finished Test(Words flags = {}) const {
    flags.insert(flags.begin(), {"test", "tests/it.yaml"});
    return Kstage(flags, {.folder = folder_.path()});
  }
  static void ExpectAll(const Finished& run, int exit_code, const Words& texts) {
    EXPECT_EQ(run.exit_code, exit_code) << run.out << run.err;
    for (const std::string& text : texts)
      EXPECT_TRUE((run.out + run.err).contains(text)) << text << " is not in\n"
                                                      << run.out << run.err;
  }

  ScratchFolder folder_;
};

TEST_F(Programs, CrashPointsFindABugThatAPlainRunDoesNotAndItsPlanPlaysItAgain) {
  WriteClerk("generateName: r-");
  ExpectAll(Test(), 0, {"ok    it"});
  const std::string fault =
      "crash: clerk: create configmaps default/r-* (attempt 1): the write lands, and the program "
      "is killed";
  ExpectAll(Test({"--crash-points"}), 1,
            {"step 3", "clerk: created", "The output of clerk:\n",
             "With only this fault, it failed in 3 of 3 more runs:\n    " + fault,
             "--fault-plan it-1.faults.yaml"});
  ExpectAll(Test({"--fault-plan=it-1.faults.yaml"}), 1, {"step 3", fault});
  ExpectAll(
      Test({"--fault-plan=it-1.faults.yaml", "--kubeconfig", RealCluster::Shared().kubeconfig()}),
      1, {"step 3", fault});
  WriteClerk("name: r");
  ExpectAll(Test({"--fault-plan=it-1.faults.yaml"}), 1, {"none of the plan's requests was made"});
  ExpectAll(Test({"--crash-points"}), 0, {"ok    it (2 crash points)"});
}

TEST_F(Programs, FaultsFindItTooAndASoundProgramPasses) {
  const Words flags{"--faults", "--repeat=8", "--only=create/configmaps", "--fault-rate=0.6"};
  WriteClerk("name: r");
  ExpectAll(Test(flags), 0, {"ok    it (8 seeds, "});
  WriteClerk("generateName: r-");
  ExpectAll(Test(flags), 1, {"Faults:\n", "it failed in 3 of 3 more runs", "the write lands"});
}

TEST_F(Programs, WhatFollowsACrashAtTheVeryLastWriteIsSeenToo) {
  folder_.Write("tests/child.yaml",
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: child-}");
  Write(
      "{name: parent, command: [sh, -c, 'kubectl create --validate=false -f child.yaml; exec sleep "
      "1000']}",
      " [{expect: {kind: ConfigMap, count: 1, within: 3s}}]");
  folder_.Write("plan.yaml", R"(
apiVersion: kstage.dev/v1alpha1
kind: FaultPlan
metadata: {name: it}
spec: {faults: [{program: parent, fault: crash, how: after, verb: create, resource: configmaps, name: default/child-*}]}
)");
  ExpectAll(Test({"--fault-plan=plan.yaml"}), 1,
            {"not once the program had gone on", "(killed by a fault)"});
}

TEST_F(Programs, OnARealClusterWhatTheyMadeIsRemoved) {
  RealCluster& real = RealCluster::Shared();
  Write(
      "{name: maker, command: [sh, -c, 'kubectl create clusterrole made --verb=get "
      "--resource=pods; exec sleep 1000']}",
      R"(
  - expect: {kind: ClusterRole, name: made}
  - run: {command: [kubectl, create, secret, generic, made, --namespace=kube-public]}
)");
  ExpectAll(Test({"--kubeconfig", real.kubeconfig(), "--repeat=2"}), 0, {"2 seeds"});
  EXPECT_EQ(real.Kubectl({"get", "clusterrole/made", "secret/made", "--namespace=kube-public",
                          "--ignore-not-found"}),
            "");
}

TEST_F(Programs, AnExpectSeesAllThatARunHasDone) {
  folder_.Write("tests/game.yaml", kGameCrd);
  folder_.Write("tests/chess.yaml", kChess);
  Write("", R"(
  - run: {command: [kubectl, create, -f, game.yaml]}
  - run: {command: [kubectl, create, -f, chess.yaml]}
  - expect: {apiVersion: example.com/v1, kind: Game, count: 1, within: 0s}
  - run: {command: [sh, -c, 'kubectl delete game "$GAME" --wait=false'], env: {GAME: chess}}
  - expect: {apiVersion: example.com/v1, kind: Game, count: 0, within: 0s}
)");
  ExpectAll(Test(), 0, {"ok    it"});
  ExpectAll(Test({"--faults"}), 1, {"skip  it (no program to give faults to)"});
}

TEST_F(Programs, ARunIsNotHeldUpByWhatTheStepsCannotReach) {
  RealCluster& real = RealCluster::Shared();
  Write("", fmt::format(R"(
  - run: {{command: [kubectl, --kubeconfig, '{}', create, clusterrole, others, --verb=get, --resource=pods]}}
  - expect: {{kind: ClusterRole, name: others, within: 0s}}
  - run: {{command: [kubectl, create, configmap, a, --namespace=kube-public]}}
  - expect: {{kind: Namespace, name: default}}
)",
                        real.kubeconfig()));
  ExpectAll(Test({"--kubeconfig", real.kubeconfig()}), 0, {});
}

TEST_F(Programs, UnderFaultsTheClusterStillSaysWhatItDoesNotEnforce) {
  Write(
      "{name: a, command: [sh, -c, 'until kubectl create quota a --hard=pods=1; do :; done; exec "
      "sleep 1000']}",
      " [{expect: {kind: ResourceQuota, name: a}}]");
  const Finished run = Test({"--faults", "--fault-rate=0"});
  EXPECT_TRUE(run.err.contains("ResourceQuota is stored, but not enforced")) << run.err;
}

TEST_F(Programs, ARunFailsWithItsStatusAndItsOutput) {
  Write("", R"( [{run: {command: [sh, -c, 'printf "a\033[2Jb"; exit 3']}}])");
  const Finished run = Test();
  ExpectAll(run, 1, {"step 1: sh exited with status 3", "The output of sh:"});
  EXPECT_FALSE(run.out.contains('\033'));
  Write("", " [{run: {command: [sleep, '1000'], within: 50ms}}]");
  ExpectAll(Test(), 1, {"sleep did not end within 50ms"});
}

TEST_F(Programs, OneThatExitsFailsTheScenarioUnlessItIsToRestart) {
  const auto write = [&](bool restart) {
    Write(fmt::format("{{name: brief, restart: {}, command: [sh, -c, 'kubectl create configmap "
                      "run-$$; echo bye']}}",
                      restart),
          " [{expect: {kind: ConfigMap, count: 2, within: 1m}}]");
  };
  write(false);
  ExpectAll(Test(), 1, {"the program brief exited by itself, with status 0", "    bye\n"});
  write(true);
  ExpectAll(Test(), 0, {});
}

TEST_F(Programs, StopWaitsForItsEndAndStartBeginsAnew) {
  folder_.Write("tests/serve.sh",
                "trap 'kubectl delete configmap here; exit 1' TERM; kubectl create configmap here; "
                "while :; do sleep 1000 & wait; done");
  Write("{name: host, command: [sh, serve.sh]}", R"(
  - expect: {kind: ConfigMap, name: here}
  - stop: host
  - expect: {kind: ConfigMap, count: 0}
  - start: host
  - expect: {kind: ConfigMap, name: here}
)");
  ExpectAll(Test(), 0, {});
}

TEST_F(Programs, TheirWritesCount) {
  Write(
      "{name: restless, command: [sh, -c, 'while :; do kubectl create configmap a; done']}",
      " [{expect: {kind: ConfigMap, name: a}}, {expect: {kind: ConfigMap, writes: 0, holds: 5s}}]");
  ExpectAll(Test(), 1, {"writes to ConfigMap in 5s: expected 0, got"});
}

TEST_F(Programs, OneThatNeverCallsIsNamedAndCannotPassUnderFaults) {
  Write("{name: idle, command: [sleep, '1000']}", " [{expect: {kind: Pod, count: 0}}]");
  ExpectAll(Test(), 0, {"warning: the program idle made no request"});
  ExpectAll(Test({"--faults"}), 1, {"no fault was drawn"});
}

TEST_F(Programs, NoneOutlivesTheRunner) {
  Write("{name: parent, command: [sh, -c, 'sleep 1000 & echo $! >pid.new; mv pid.new pid; wait']}",
        " [{expect: {kind: Pod, count: 1, within: 1h}}]");
  const std::filesystem::path pid = folder_.path() / "tests/pid";
  for (const Words& flags : {Words(), Words{"--kubeconfig", RealCluster::Shared().kubeconfig()}}) {
    for (const int signal : {SIGINT, SIGKILL}) {
      const ScratchFolder temporary;
      Words words{"test", "tests/it.yaml"};
      words.append_range(flags);
      Subprocess runner(KstageCommand(words),
                        {.environment = {{"TMPDIR", temporary.path()}}, .folder = folder_.path()});
      ASSERT_TRUE(Eventually([&] { return exists(pid); }));
      runner.Signal(signal);
      EXPECT_NE(runner.Wait().value_or(0), 0);
      EXPECT_TRUE(Eventually([&] { return HasEnded(Contents(pid)) && is_empty(temporary.path()); }))
          << signal;
      remove(pid);
    }
  }
}

TEST_F(Programs, BadInputGetsOneMessageBeforeAnythingStarts) {
  const std::string first = "{name: first, command: [touch, started]}";
  const auto expect_refused = [&](const Words& flags, int exit_code, const std::string& message) {
    const Finished run = Test(flags);
    ExpectAll(run, exit_code, {message});
    EXPECT_EQ(run.err.find("error:"), run.err.rfind("error:")) << run.err;
    EXPECT_FALSE(exists(folder_.path() / "tests/started")) << message;
  };
  for (const auto& [second, message] : std::vector<std::pair<std::string, std::string>>{
           {"{name: b, command: [./bin/absent]}", "there is no file"},
           {"{name: b, command: [absent-program]}", "is not on PATH"},
           {"{name: b, command: [./clerk.sh]}", "is not executable"},
           {"{name: b, command: []}", "a command needs a program"},
           {"{name: first, command: [sh]}", "another program"},
           {"{name: b, command: [sh], env: {KUBECONFIG: x}}", "kstage sets KUBECONFIG"}}) {
    Write(fmt::format("{}, {}", first, second), kOrdering);
    expect_refused({}, 1, message);
  }
  Write(first, " [{run: {command: [absent-program]}}]");
  expect_refused({}, 1, "is not on PATH");
  EXPECT_EQ(Kstage({"check", "tests/it.yaml"}, {.folder = folder_.path()}).exit_code, 0);
  Write(first, kOrdering);
  for (const auto& [name, fault, message] : std::vector<std::array<std::string, 3>>{
           {"it", "program: first, fault: lost-replies, verb: create", "lost-reply"},
           {"it", "program: first, fault: lost-reply, verb: get", "cannot happen to the verb get"},
           {"it", "program: first, fault: error, how: 404, verb: get", "one of 429, 500, 503"},
           {"it", "program: first, fault: lag, how: reply, wait: soon, verb: get",
            "must be a duration"},
           {"it", "program: second, fault: conflict, verb: update", "no such program"},
           {"other", "program: first, fault: conflict, verb: update", "none of the Scenarios"}}) {
    folder_.Write("plan.yaml",
                  fmt::format("apiVersion: kstage.dev/v1alpha1\nkind: FaultPlan\nmetadata: {{name: "
                              "{}}}\nspec: {{faults: [{{resource: pods, {}}}]}}",
                              name, fault));
    expect_refused({"--fault-plan=plan.yaml"}, 1, message);
  }
  expect_refused({"--fault-plan=absent.yaml"}, 1, "absent.yaml");
  expect_refused({"--fault-plan=tests/it.yaml"}, 1, "a FaultPlan was expected");
  expect_refused({"--faults", "--crash-points"}, 2, "only one of");
  expect_refused({"--only=get/pods"}, 2, "--only needs");
}

}  // namespace
}  // namespace kstage::testing
