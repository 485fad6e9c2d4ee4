#include "local_cluster/control_plane.h"

#include <gtest/gtest.h>

#include <csignal>
#include <set>
#include <thread>

#include "real/real_cluster.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

TEST(ControlPlane, FullPlaneSchedulesADeploymentAndLeavesNoProcess) {
  std::vector<pid_t> pids;
  {
    RealCluster real({.controller_manager = true, .scheduler = true});
    real.Kubectl({"create", "deployment", "web", "--image=none"});
    // The controller manager makes the pod, and the scheduler finds no node for it.
    EXPECT_TRUE(real.Eventually([&] {
      return real.Kubectl({"get", "pods", "-o=jsonpath={..reason}"}) == "Unschedulable";
    }));
    EXPECT_EQ(std::filesystem::status(real.kubeconfig()).permissions(),
              std::filesystem::perms(0600));
    for (const auto component : {PlaneComponent::kEtcd, PlaneComponent::kApiServer,
                                 PlaneComponent::kControllerManager, PlaneComponent::kScheduler}) {
      pids.push_back(real.plane().pid(component).value());
    }
  }
  for (const pid_t pid : pids) EXPECT_FALSE(std::filesystem::exists(fmt::format("/proc/{}", pid)));
}

TEST(ControlPlane, ComponentThatExitsIsQuoted) {
  const ScratchFolder folder;
  const auto plane = ControlPlane::Start(
      {.folder = folder.path(), .extra_flags = {{PlaneComponent::kApiServer, {"--no-such"}}}});
  ASSERT_FALSE(plane);
  EXPECT_TRUE(plane.error().message.starts_with("kube-apiserver exited")) << plane.error().message;
  EXPECT_TRUE(plane.error().message.ends_with("unknown flag: --no-such")) << plane.error().message;
}

TEST(ReservedPort, NoTwoAreAlike) {
  std::vector<ReservedPort> ports;
  std::set<uint16_t> numbers;
  for (int i = 0; i < 500; ++i) {
    EXPECT_TRUE(numbers.insert(ports.emplace_back(Must(ReservedPort::Reserve())).number()).second);
  }
}

TEST(ChildProcess, DiesWithTheThreadThatStartedIt) {
  Result<std::unique_ptr<ChildProcess>> child;
  std::thread([&] { child = ChildProcess::Start({.command = {"sleep", "600"}}); }).join();
  EXPECT_EQ(Must(std::move(child))->Wait(kPatience), 128 + SIGKILL);
}

TEST(Subprocess, InputOutputAndSignalsReachTheirPlaces) {
  Subprocess process({"sh", "-c", "cat; echo \"$WORD\" >&2; exec sleep 600"},
                     {.input = "in", .environment = {{"WORD", "ready"}}});
  ASSERT_TRUE(process.WaitForOutput("ready"));
  EXPECT_EQ(process.Wait(0s), std::nullopt);
  process.Signal(SIGTERM);
  EXPECT_EQ(process.Wait(), 128 + SIGTERM);
  EXPECT_EQ(process.out(), "in");
  EXPECT_EQ(process.err(), "ready\n");
}

}  // namespace
}  // namespace kstage::testing
