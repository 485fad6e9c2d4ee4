#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>

#include "cli/kstage.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

std::string Stream(std::initializer_list<Value> objects) {
  std::string text;
  for (const Value& object : objects) text += "---\n" + ToYaml(object);
  return text;
}

Finished Simulate(const std::string& input, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"simulate", "-f", "-"});
  return Kstage(flags, {.input = input});
}

Value Item(const Value& list, std::string_view kind, std::string_view name) {
  for (const Value& item : list["items"].items()) {
    if (ObjectView(item).kind() == kind && ObjectView(item).name() == name) return item;
  }
  return {};
}

TEST(Demo, ShowsPodsStartingAnOomKillAndImages) {
  const Finished run = Kstage({"simulate", "-f", "examples/demo", "--pack", "fast", "--for", "2m"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.err, "");
  for (const char* text : {"Pending → Running", "Running → Failed, redis OOMKilled",
                           "because of PodMetrics default/cache", "images: postgres:18, nginx:1.29",
                           "1  out-of-memory", "Never fired: node-heartbeat-with-lease"}) {
    EXPECT_TRUE(run.out.contains(text)) << text << " is not in\n" << run.out;
  }
}

TEST(Simulate, WhatARealServerWouldRefuseLoadsWithAWarningUnlessItIsADump) {
  const Value pod = Pod("web", "", "spec: {activeDeadlineSeconds: -1}");
  const Finished written = Simulate(Stream({pod}), {"-o", "json"});
  EXPECT_EQ(written.exit_code, 0);
  EXPECT_FALSE(Item(Must(ParseJson(written.out)), "Pod", "web").is_null());
  EXPECT_TRUE(written.err.contains(
      ":7:3: warning: a real server would refuse this: spec.activeDeadlineSeconds"))
      << written.err;
  EXPECT_EQ(Simulate(Stream({pod.WithPath({"metadata", "uid"}, "u")}), {"--pack", "kubelet"}).err,
            "");
}

TEST(Simulate, TheSameSeedGivesTheSameBytes) {
  std::string input = Stream({Node("n")}) + StageText("dice", "Pod", R"(
    selector: {matchExtraResources: [{resourceRef: {kind: Pod}}]}
    delay: {durationMilliseconds: 1000, jitterDurationMilliseconds: 90000}
    steps:
    - event: {type: Normal, reason: Rolled}
    - patch: {template: 'metadata: {labels: {roll: "{{ randInt 0 1000 }}"}}'}
    - apply: {template: '{apiVersion: v1, kind: ConfigMap, metadata: {generateName: roll-}}'})");
  for (int i = 0; i < 40; ++i) input += Stream({Pod(fmt::format("p{}", i), "n")});
  for (const char* format : {"timeline", "json", "yaml"}) {
    const auto run = [&](const char* seed) {
      return Simulate(input, {"--pack=fast", "--all", "--node-lease-duration-seconds=40", "-o",
                              format, "--seed", seed})
          .out;
    };
    const std::string first = run("7");
    EXPECT_GT(first.size(), 10000);
    EXPECT_TRUE(first == run("7")) << format;
    EXPECT_FALSE(first == run("8")) << format;
  }
}

TEST(Simulate, ItsOutputLoadsAsItStands) {
  const Finished first = Simulate(Stream({Node("n"), Pod("p", "n")}),
                                  {"-o", "yaml", "--start", "2030-05-05T05:05:05Z", "--for", "1s"});
  const Value pod = Item(Yaml(first.out), "Pod", "p");
  EXPECT_EQ(pod["status"]["startTime"], "2030-05-05T05:05:05Z");
  const Finished second = Simulate(first.out, {"-o", "json", "--for", "1m"});
  EXPECT_EQ(second.err, "");
  EXPECT_EQ(Item(Json(second.out), "Pod", "p")["status"], pod["status"]);
}

TEST(Simulate, OwnStagesReplaceTheBasePack) {
  const std::string input = Stream({Node("n"), Pod("p", "n")}) +
                            StageText("pod-ready", "Pod", "selector: {matchLabels: {a: b}}");
  const Finished alone = Simulate(input, {"-o", "json"});
  EXPECT_EQ(alone.err,
            "warning: no Stage makes nodes Ready or pods run; add --pack fast for that\n");
  EXPECT_TRUE(ObjectView(Item(Json(alone.out), "Node", "n")).condition("Ready").value().is_null());
  const Value beside = Json(Simulate(input, {"-o", "json", "--pack", "fast"}).out);
  EXPECT_EQ(ObjectView(Item(beside, "Node", "n")).readiness().status(), "True");
  EXPECT_EQ(Item(beside, "Pod", "p")["status"]["phase"], "Pending");
}

TEST(Simulate, APrintedPackIsAConfiguration) {
  const ScratchFolder folder;
  EXPECT_TRUE(Kstage({"packs"}).out.starts_with("fast "));
  const std::string file = folder.Write("my pack, edited.yaml", Kstage({"packs", "fast"}).out);
  const std::string input = Stream({Node("n"), Pod("p", "n")});
  EXPECT_EQ(Simulate(input, {"-c", file}).out, Simulate(input).out);
}

TEST(Simulate, FlagsOverrideKwokConfiguration) {
  const std::string input =
      Stream({Node("n"), Pod("p", "n"), Yaml(R"({apiVersion: config.kwok.x-k8s.io/v1alpha1,
    kind: KwokConfiguration, options: {cidr: 10.7.0.0/24, nodeIP: 192.0.2.1}})")});
  const Value status =
      Item(Json(Simulate(input, {"-o=json", "--node-name=", "--node-ip=192.0.2.2"}).out), "Pod",
           "p")["status"];
  EXPECT_EQ(status["podIP"], "10.7.0.1");
  EXPECT_EQ(status["hostIP"], "192.0.2.2");
}

TEST(Simulate, ReadsKustomizationsAndUtf16) {
  const ScratchFolder folder;
  std::string utf16 = "\xff\xfe";
  for (const char16_t unit :
       std::u16string(u"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: é€😀}}")) {
    utf16 += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  }
  folder.Write("plain/a.yaml", utf16);
  folder.Write("plain/kustomization.yaml", "resources: [a.yaml, ../built]");
  folder.Write("built/b.yaml", Stream({ConfigMap("b")}));
  folder.Write("built/kustomization.yaml", "resources: [b.yaml]\nnamePrefix: my-");
  const Value list = Json(Kstage({"simulate", "-f", folder.path() / "plain", "-o", "json"}).out);
  EXPECT_EQ(Item(list, "ConfigMap", "a")["data"]["k"], "é€😀");
  EXPECT_FALSE(Item(list, "ConfigMap", "my-b").is_null());
}

TEST(Simulate, FailsOnALoopAndOnALastingFailure) {
  const auto run = [](const char* patch) {
    return Simulate(Stream({ConfigMap("a", "data: {k: '0'}")}) +
                        StageText("s", "ConfigMap",
                                  fmt::format("{{selector: {{}}, steps: [{{patch: {}}}]}}", patch)),
                    {"--pack", "fast"});
  };
  const Finished loop = run(R"({template: 'data: {k: "{{ add1 .data.k }}"}'})");
  EXPECT_EQ(loop.exit_code, 1);
  EXPECT_TRUE(loop.err.starts_with("error: Stage \"s\" loops on ConfigMap default/a")) << loop.err;
  const Finished failure = run("{type: json, template: '[{op: remove, path: /data/absent}]'}");
  EXPECT_EQ(failure.exit_code, 1);
  EXPECT_TRUE(failure.err.starts_with("error: Stage \"s\" failed on ConfigMap default/a"))
      << failure.err;
  EXPECT_EQ(std::ranges::count(failure.err, '\n'), 1) << failure.err;
}

TEST(Simulate, ALongTimelineIsCondensedAndObjectTextStaysText) {
  std::string input = Stream({Node("n"), ConfigMap("a")}) + StageText("s", "ConfigMap", R"(
    {selector: {}, steps: [{patch: {template: 'data: {k: "\e[2J"}'}}]})");
  for (int i = 0; i < 1000; ++i) input += Stream({Pod(fmt::format("p{}", i), "n")});
  const Finished run = Simulate(input, {"--pack", "fast", "--cidr", "10.0.0.0/16"});
  EXPECT_LT(std::ranges::count(run.out, '\n'), 25) << run.out;
  EXPECT_TRUE(run.out.contains("Pod ×995")) << run.out;
  EXPECT_TRUE(run.out.contains(R"(data.k=\x1b[2J)")) << run.out;
}

TEST(Report, IsOnePageInWhichObjectsTextStaysText) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "report.html";
  const std::string input =
      Stream({Pod("p", "", "metadata: {annotations: {note: '</script><!-- <b>'}}")});
  EXPECT_EQ(Simulate(input, {"--nodes", "1", "--report", path}).exit_code, 0);
  const std::string page = Contents(path);
  std::vector<Value> table;
  for (const char* block : {R"(<script id="data")", R"(<script id="changes")"}) {
    const size_t start = page.find('[', page.find(block));
    const std::string data = page.substr(start, page.find("</script>", start) - start);
    EXPECT_FALSE(data.contains('<'));
    table.append_range(Json(data).items());
  }
  for (const char* text : {"</script><!-- <b>", "pod-ready", "default/p", "spec.nodeName",
                           "status.podIP", "Running"}) {
    EXPECT_TRUE(std::ranges::contains(table, Value(text))) << text;
  }
  EXPECT_FALSE(page.contains("://") || page.contains("innerHTML"));

  const Finished failed = Simulate(input, {"--report", folder.path() / "absent" / "report.html"});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_TRUE(failed.err.contains("cannot write")) << failed.err;
}

TEST(BadInput, GetsOneMessageAndTheRightExitCode) {
  struct Case {
    std::vector<std::string> arguments;
    std::string input;
    int exit_code;
    const char* says;
  };
  const std::string node = Stream({Node("n")});
  for (const Case& c : std::initializer_list<Case>{
           {{"simulte"}, "", 2, "did you mean \"simulate\""},
           {{"simulate"}, "", 2, "--filename is required"},
           {{"simulate", "-f", "-", "--sed", "1"}, node, 2, "did you mean --seed"},
           {{"simulate", "-f", "-", "--for", "10"}, node, 2, "not a duration"},
           {{"simulate", "-f", "-", "-o", "xml"}, node, 2, "timeline, json, yaml"},
           {{"simulate", "-f", "-", "--pack", "slow"}, node, 1, "no pack \"slow\""},
           {{"simulate", "-f", "-", "--cidr", "10.0.0.0"}, node, 1, "not a CIDR"},
           {{"simulate", "-f", "-", "--manage-all-nodes", "--manage-single-node", "n"},
            node,
            1,
            "one way only"},
           {{"simulate", "-f", "absent.yaml"}, "", 1, "cannot read absent.yaml"},
           {{"simulate", "-f", "-"}, "a: b\n c: d\n", 1, "<stdin>:2:"},
           {{"simulate", "-f", "-"}, "a: b\n", 1, "not a Kubernetes object"},
           {{"simulate", "-f", "-"},
            Stream({Node("n", "spec: {unschedulable: 'yes'}")}),
            1,
            "unschedulable"},
           {{"simulate", "-f", "-"}, Stream({Node("n", "kind: Noed")}), 1, "\"Node\""},
           {{"simulate", "-f", "-"},
            Stream({Pod("p", "", "spec: {nodName: x}")}),
            0,
            "did you mean \"nodeName\""},
           {{"run"}, "", 2, "say which nodes"},
           {{"--manage-all-nodes", "--kubeconfig", "absent"}, "", 1, "absent"},
           {{"--manage-all-nodes", "--enable-crds", "Stag"}, "", 1, "no CRD \"Stag\""},
       }) {
    const Finished run = Kstage(c.arguments, {.input = c.input});
    EXPECT_EQ(run.exit_code, c.exit_code) << run.err;
    EXPECT_TRUE(run.err.contains(c.says)) << run.err;
    const auto messages = std::ranges::count_if(std::views::split(run.err, '\n'), [](auto line) {
      return !line.empty() && line[0] != ' ';
    });
    EXPECT_EQ(messages, 1) << run.err;
  }
}

}  // namespace
}  // namespace kstage::testing
