#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "results/replayer.h"
#include "results/script.h"
#include "results/store_feed.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using results::Entry;

std::string StemOf(ObjectView pod) {
  const std::string_view name = pod.controller().exists() ? pod.controller().name() : pod.name();
  return fmt::format("{}{}", name.substr(0, name.find('-')),
                     pod.annotation("batch.kubernetes.io/job-completion-index"));
}

// What a replay must keep, in words: when objects without an owner came, were scaled and went, and
// for how long each container ran, and with what end.
std::multiset<std::string> StoryOf(const std::string& path) {
  std::multiset<std::string> story;
  std::map<std::string, results::Millis> started;
  for (const Entry& entry : EntriesOf(path)) {
    const PodView before(entry.before), after(entry.after), view(entry.object());
    const auto tell = [&](std::string_view what) {
      story.insert(fmt::format("{}ms: {} {}", entry.time, view.Describe(), what));
    };
    if (!view.exists() || view.kind() == "Event" || view.kind() == "Node") continue;
    if (!view.controller().exists()) {
      if (!before.exists()) tell("created");
      if (!before.terminating() && (!after.exists() || after.terminating())) tell("deleted");
      if (after.spec().has("replicas") && after.spec()["replicas"] != before.spec()["replicas"])
        tell("scaled to " + ToJson(after.spec()["replicas"]));
    }
    for (const Value& item : after.container_statuses()) {
      const ContainerStatusView status(item);
      const std::string key = fmt::format("{} {}", view.uid().str(), item["name"].str());
      if (!status.running().is_null()) started.try_emplace(key, entry.time);
      if (status.terminated().is_null() || !started.contains(key) || after.terminating()) continue;
      story.insert(fmt::format("{}/{} ran {}ms, exit {}", StemOf(view), item["name"].str(),
                               entry.time - started.extract(key).mapped(),
                               status.terminated()["exitCode"].integer()));
    }
  }
  return story;
}

class Replaying : public ::testing::Test {
 protected:
  Replaying() {
    simulation_.AddNodes(2);
    simulation_.StartStandIns();
    simulation_.Start(World::Configured({.packs = {"kubelet"}}));
    feed_.emplace(simulation_.executor(), simulation_.cluster(), writer_->SinkOfUsualKinds(),
                  results::StoreFeed::Clock::kVirtual);
  }

  void RunUntil(Duration time) { simulation_.executor().RunFor(time - feed_->now() * 1ms); }
  void Apply(const KindRef& kind, const std::string& name, const std::string& yaml) {
    Must(user_.Apply(Yaml(yaml)
                         .With("apiVersion", kind.api_version)
                         .With("kind", kind.kind)
                         .WithPath({"metadata", "name"}, name)));
  }
  void ApplyJob(const std::string& name, std::string_view fields,
                std::string_view policy = "Never") {
    Apply(kJob, name,
          fmt::format("spec: {{{} template: {{spec: {{restartPolicy: {}, containers: [{{name: "
                      "main, image: i}}]}}}}}}",
                      fields, policy));
  }
  // As only the program in a container would know.
  void Decide(std::string_view stem, std::string_view run_time, std::string_view exit_code) {
    RunUntil(feed_->now() * 1ms + 1s);
    for (const Value& pod : Must(user_.List(kPod))) {
      if (StemOf(PodView(pod)) != stem || !PodView(pod).active()) continue;
      Must(user_.Patch(
          kPod, ObjectKey::Of(pod),
          Value().WithPath({"metadata", "annotations"},
                           Value::Object({{"kubelet.kstage.dev/run-time", run_time},
                                          {"kubelet.kstage.dev/exit-code", exit_code}}))));
    }
  }
  void EndAt(Duration time) {
    RunUntil(time);
    feed_.reset();
    Must(writer_->Finish());
  }
  Finished Replay(std::vector<std::string> flags) {
    std::filesystem::remove(replayed_);
    flags.insert(flags.begin(), {"simulate", "--replay", recorded_, "--record", replayed_});
    return Kstage(flags);
  }

  ScratchFolder folder_;
  std::string recorded_ = folder_.path() / "recorded.run";
  std::string replayed_ = folder_.path() / "replayed.run";
  Simulation simulation_{1};
  std::unique_ptr<Cluster> connection_ = simulation_.cluster().Connect();
  Session user_{simulation_.executor(), *connection_};
  std::unique_ptr<results::RecordingWriter> writer_ =
      Must(results::RecordingWriter::Create(recorded_));
  std::optional<results::StoreFeed> feed_;
};

constexpr const char* kWeb = R"(
  metadata: {namespace: shop}
  spec:
    replicas: 2
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        serviceAccountName: web
        containers: [{name: main, image: i, envFrom: [{secretRef: {name: password}}]}])";

TEST_F(Replaying, CreatesTheSameWorkloadsAtTheSameTimesAndTheirPodsRunAsLong) {
  Apply(kNamespace, "shop", "{}");
  Apply(kSecret, "password", "metadata: {namespace: shop}");
  RunUntil(1250ms);
  Apply(kDeployment, "web", kWeb);
  ApplyJob("shards", "completions: 3, parallelism: 3, completionMode: Indexed,");
  Decide("shards2", "11s", "0");
  Decide("shards0", "47s", "0");
  RunUntil(20s);
  ApplyJob("retried", "");
  Decide("retried", "8s", "9");
  RunUntil(50s);
  ApplyJob("restarted", "", "OnFailure");
  Decide("restarted", "6s", "2");
  RunUntil(59s);
  Decide("restarted", "13s", "0");
  Must(user_.Patch(kDeployment, {"shop", "web"}, Yaml("spec: {replicas: 5}")));
  Apply(kPod, "bare",
        "spec: {restartPolicy: Never, containers: [{name: a, image: i}, {name: b, image: i}]}");
  Decide("bare", "21s", "1");
  RunUntil(121s);
  Must(user_.Delete(kJob, {"default", "shards"}, Yaml("propagationPolicy: Background")));
  ApplyJob("shards", "");
  Decide("shards", "1h", "0");
  RunUntil(200s);
  Must(user_.Delete(kDeployment, {"shop", "web"}));
  EndAt(280s);

  const std::multiset<std::string> story = StoryOf(recorded_);
  for (const char* line :
       {"1250ms: Deployment shop/web created", "60000ms: Deployment shop/web scaled to 5",
        "200000ms: Deployment shop/web deleted", "121000ms: Job default/shards created"})
    EXPECT_TRUE(story.contains(line)) << line;
  EXPECT_EQ(
      std::ranges::count_if(story, [](const std::string& line) { return line.contains(" ran "); }),
      9);
  const Finished run = Replay({"--nodes", "2"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(StoryOf(replayed_), story);
  for (const char* key : {"seconds", "pods", "end"})
    EXPECT_EQ(OutcomeIn(replayed_)[key], OutcomeIn(recorded_)[key]);
}

TEST_F(Replaying, AtSpeedDividesTimesAndRunTimesAndPlaysNodesOnlyIfAsked) {
  RunUntil(100s);
  ApplyJob("job", "");
  Decide("job", "200s", "0");
  EndAt(400s);
  EXPECT_EQ(Replay({"--speed", "10", "--with-nodes"}).exit_code, 0);
  EXPECT_EQ(OutcomeIn(replayed_)["seconds"], 40);
  EXPECT_EQ(OutcomeIn(replayed_)["nodes"]["peak"], 2);
  const std::multiset<std::string> story = StoryOf(replayed_);
  EXPECT_EQ(*story.begin(), "10000ms: Job default/job created");
  EXPECT_TRUE(story.rbegin()->starts_with("job/main ran 19")) << *story.rbegin();
  EXPECT_TRUE(Replay({}).out.contains("1 pod left Pending: no nodes available"));
}

TEST_F(Replaying, NeverChangesOrDeletesWhatItDidNotCreate) {
  RunUntil(1s);
  Apply(kPod, "p", "spec: {containers: [{name: main, image: recorded}]}");
  RunUntil(10s);
  Must(user_.Delete(kPod, {"default", "p"}));
  EndAt(60s);
  const Finished run =
      Replay({"-f", folder_.Write("p.yaml", ToYaml(Pod("p", ""))), "--nodes", "1"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("Pod default/p: ") && run.err.contains("already exists")) << run.err;
  EXPECT_EQ(OutcomeIn(replayed_)["end"]["pods"], Yaml("Running: 1"));
}

TEST_F(Replaying, GivesTheJobsOfACronJobTheirRunsInTurn) {
  Script script;
  script.At(0);
  script.Put(kCronJob, "nightly",
             R"(spec: {schedule: '0 0 1 1 *', jobTemplate: {spec: {template: {spec:
                                       {restartPolicy: Never, containers: [{name: main, image: i}]}}}}})");
  for (const int length : {10, 30, 20}) {
    const std::string job = fmt::format("nightly-{}", length), pod = job + "-x";
    constexpr auto kOwned =
        "metadata: {{ownerReferences: [{{apiVersion: batch/v1, kind: {0}, name: {1}, "
        "uid: uid-{1}, controller: true}}]}}\n{2}";
    script.Put(kPod, pod, fmt::format(kOwned, "Job", job, Requesting("cpu: 1")));
    script.Put(kJob, job, fmt::format(kOwned, "CronJob", "nightly", ""));
    script.Put(kPod, pod, "status: {phase: Running}");
  }
  for (const int length : {10, 20, 30}) {
    script.At(length);
    script.Put(kPod, fmt::format("nightly-{}-x", length), "status: {phase: Succeeded}");
  }
  const results::Replayer replayer(simulation_.executor(), *connection_,
                                   Must(results::ReadDemand(script.EndAt(60), {})));
  RunUntil(1s);
  for (const std::string job : {"nightly-1", "nightly-2", "nightly-3"}) {
    const Value spec =
        Must(user_.Get(kCronJob, {"shop", "nightly"}))["spec"]["jobTemplate"]["spec"];
    Apply(kJob, job, "metadata: {namespace: shop}\nspec: " + ToJson(spec));
    RunUntil(feed_->now() * 1ms + 1s);
  }
  std::vector<std::string> lengths;
  for (const Value& pod : Must(user_.List(kPod)))
    lengths.emplace_back(PodView(pod).annotation("kubelet.kstage.dev/run-time.main"));
  EXPECT_EQ(lengths, (std::vector<std::string>{"10s", "30s", "20s"}));
}

TEST(Replay, GoesByTheRecordersClockWhereAPodsStatusDoesNotTell) {
  Script script;
  script.Put(kPod, "found", Requesting("cpu: 1"));
  script.Put(kPod, "over", "status: {phase: Succeeded}");
  script.At(5);
  script.Put(kPod, "found",
             "{spec: {nodeName: gone, restartPolicy: Always}, status: {phase: Running}}");
  script.Put(kPod, "stray",
             "metadata: {ownerReferences: [{kind: Workflow, name: w, uid: u, controller: true}]}");
  script.At(35.5);
  script.Put(kPod, "found", "status: {phase: Failed}");
  const ScratchFolder folder;
  const std::string replayed = folder.path() / "a.run";
  const Finished run =
      Kstage({"simulate", "--replay", script.EndAt(60), "--nodes=1", "--record", replayed});
  EXPECT_TRUE(run.err.contains("record it with --kind Workflow")) << run.err;
  const std::multiset<std::string> story = StoryOf(replayed);
  ASSERT_EQ(story.size(), 2);
  EXPECT_TRUE(story.rbegin()->starts_with("found/main ran 30") ||
              story.rbegin()->starts_with("found/main ran 29"));
  EXPECT_EQ(OutcomeIn(replayed)["end"]["pods"], Yaml("Failed: 1"));
}

}  // namespace
}  // namespace kstage::testing
