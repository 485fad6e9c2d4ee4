// The times at which the pack `kubelet` acts on probes and deadlines.
#include <fmt/ranges.h>

#include "world/world.h"

namespace kstage::testing {
namespace {

// Tells what the containers of one pod go through, from a start at second 0.
class PodStory : public ::testing::Test {
 protected:
  // `annotations` are under kubelet.kstage.dev/, and `container` has more fields of "app".
  void Create(std::string_view annotations, std::string_view container,
              std::string_view spec = "{}") {
    w.cluster().Observe([this](const Value& before, const Value& after) { Note(before, after); });
    w.Start({.packs = {"kubelet"}});
    w.Apply(Node("n"));
    const Value app = Yaml(container).With("name", "app").With("image", "app");
    Value pod = Pod("p", "n", fmt::format("spec: {}", spec));
    if (!Yaml(spec).has("containers"))
      pod = pod.WithPath({"spec", "containers"}, Value::Array({app}));
    const Value settings = Yaml(annotations).With("start-time", "0s").With("pull-time", "0s");
    for (const auto& [key, value] : settings.members()) {
      pod = pod.WithPath({"metadata", "annotations", fmt::format("kubelet.kstage.dev/{}", key)},
                         value);
    }
    w.Apply(pod);
  }

  void Annotate(std::string_view key, std::string_view value) {
    w.Patch(kPod, "p",
            fmt::format("metadata: {{annotations: {{kubelet.kstage.dev/{}: {}}}}}", key, value));
  }

  std::string StoryAfter(Duration time) {
    w.RunFor(time);
    return fmt::format("{}", fmt::join(story_, ", "));
  }

  EmbeddedWorld w{Faults()};

 private:
  static std::string StateOf(const Value& status) {
    const Value& state = status["state"];
    if (state.has("terminated"))
      return fmt::format("exit {}", state["terminated"]["exitCode"].integer());
    if (!state.has("running"))
      return state["waiting"]["reason"] == "CrashLoopBackOff" ? "back-off" : "";
    if (status["ready"].boolean()) return "ready";
    return status["started"].boolean() ? "unready" : "starting";
  }

  void Note(const Value& before, const Value& after) {
    const Value& statuses = after["status"]["containerStatuses"];
    for (size_t i = 0; i < statuses.size(); ++i) {
      const std::string state = StateOf(statuses.at(i));
      if (state == StateOf(before["status"]["containerStatuses"].at(i))) continue;
      story_.push_back(fmt::format("{} {}{}", (w.executor().Now() - began_) / 1s,
                                   i > 0 ? "second " : "", state));
    }
  }

  Time began_ = w.executor().Now();
  std::vector<std::string> story_;
};

using Probes = PodStory;

TEST_F(Probes, ReadinessWaitsForItsDelayAndItsSuccesses) {
  Create("{}", "readinessProbe: {initialDelaySeconds: 120, successThreshold: 3}");
  EXPECT_EQ(StoryAfter(1h), "0 unready, 140 ready");
}

TEST_F(Probes, ReadinessFollowsItsWindowOnce) {
  Create("readiness-probe: pass from 25s until 61s", "readinessProbe: {periodSeconds: 10}");
  EXPECT_EQ(StoryAfter(1h), "0 unready, 30 ready, 90 unready");
  EXPECT_EQ(w.Firings("container-pass-probe"), 1);
  const std::vector<Value> events = w.List(kEvent);
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0]["message"], "Readiness probe failed for container app.");
}

TEST_F(Probes, AChangedAnnotationTakesAsManyTriesAsTheThreshold) {
  Create("{}", "readinessProbe: {periodSeconds: 5, failureThreshold: 4, successThreshold: 2}");
  w.RunFor(100s);
  Annotate("readiness-probe", "fail");
  w.RunFor(100s);
  Annotate("readiness-probe", "pass");
  w.RunFor(100s);
  // Too short to count.
  Annotate("readiness-probe", "fail");
  w.RunFor(14s);
  Annotate("readiness-probe", "null");
  EXPECT_EQ(StoryAfter(1h), "0 unready, 5 ready, 115 unready, 205 ready");
}

TEST_F(Probes, EachContainerKeepsItsOwnTimesThroughACrashOfTheEngine) {
  Create("{}", "{}", R"({containers: [
    {name: a, image: a, readinessProbe: {successThreshold: 3}},
    {name: b, image: b, readinessProbe: {successThreshold: 6}}]})");
  w.RunFor(35s);
  w.Start({.packs = {"kubelet"}});
  EXPECT_EQ(StoryAfter(1h), "0 unready, 0 second unready, 20 ready, 50 second ready");
}

TEST_F(Probes, AFailedLivenessProbeRestartsWithBackOffAfterTheGracePeriod) {
  Create("liveness-probe: pass until 1m", "livenessProbe: {terminationGracePeriodSeconds: 5}");
  EXPECT_EQ(StoryAfter(200s),
            "0 ready, 85 exit 137, 86 ready, 171 exit 137, 171 back-off, 181 ready");
}

TEST_F(Probes, LivenessKillsAContainerThatIsSlowToStart) {
  Create("{liveness-probe: pass from 21s, stop-time: 0s}", "livenessProbe: {}");
  EXPECT_EQ(StoryAfter(30s), "0 ready, 20 exit 0, 21 ready");
}

TEST_F(Probes, LivenessSparesOneThatIsJustInTime) {
  Create("liveness-probe: pass from 20s", "livenessProbe: {}");
  EXPECT_EQ(StoryAfter(1h), "0 ready");
}

TEST_F(Probes, AStartupProbeHoldsTheOthersBack) {
  Create("{startup-probe: pass from 95s, liveness-probe: fail, stop-time: 0s}",
         "{startupProbe: {failureThreshold: 11}, livenessProbe: {}, readinessProbe: "
         "{successThreshold: 2}}");
  EXPECT_EQ(StoryAfter(130s), "0 starting, 100 unready, 110 ready, 120 exit 0, 121 starting");
}

TEST_F(Probes, AStartupProbeThatHasFailedDoesNotPassDuringTheGracePeriod) {
  Create("startup-probe: pass from 25s", "startupProbe: {}");
  EXPECT_EQ(StoryAfter(60s), "0 starting, 50 exit 137, 51 starting");
}

TEST_F(Probes, ABadAnnotationIsReportedAndWaitedOut) {
  Create("readiness-probe: passes", "readinessProbe: {}");
  w.RunFor(30s);
  EXPECT_GT(w.Logged(R"(kubelet.kstage.dev/readiness-probe is "passes", but must be "fail")"), 0);
  Annotate("readiness-probe", "pass");
  EXPECT_EQ(StoryAfter(1min), "0 unready, 30 ready");
}

using Deadline = PodStory;

TEST_F(Deadline, EndsThePodAfterItsGracePeriodAndWithoutARestart) {
  Create("{}", "{}", "{activeDeadlineSeconds: 100}");
  EXPECT_EQ(StoryAfter(1h), "0 ready, 130 exit 137");
  EXPECT_EQ(w.Get(kPod, "p")["status"]["phase"], "Failed");
}

TEST_F(Deadline, CallsOffABackOff) {
  Create("{exit-code: '1', back-off: 5m}", "{}", "{activeDeadlineSeconds: 100}");
  EXPECT_EQ(StoryAfter(1h), "0 ready, 5 exit 1, 6 ready, 11 exit 1, 11 back-off, 100 exit 1");
  EXPECT_EQ(w.Get(kPod, "p")["status"]["reason"], "DeadlineExceeded");
}

}  // namespace
}  // namespace kstage::testing
