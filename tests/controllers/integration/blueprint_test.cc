#include "controllers/integration/blueprint.h"

#include <gtest/gtest.h>

#include "controllers/integration/manifests.h"
#include "support/values.h"

namespace kstage::camel {
namespace {

using testing::Must;
using testing::Yaml;

Blueprint Of(std::string_view spec, std::string_view annotations = "{}") {
  const Value integration = Yaml(
      fmt::format("{{metadata: {{name: it, annotations: {}}}, spec: {{{}}}}}", annotations, spec));
  return {integration, PlatformSpecView(Value::Null()), Settings({}),
          [](std::string_view) { return Value(); }};
}

std::string ScheduleOf(std::initializer_list<std::string_view> uris) {
  std::string flows;
  for (const std::string_view uri : uris) flows += fmt::format("{{from: {{uri: '{}'}}}},", uri);
  return Of(fmt::format("flows: [{}]", flows)).Schedule();
}

Result<std::vector<Value>> Build(const Blueprint& blueprint, std::string_view status = "{}") {
  const Strategy strategy = blueprint.ChooseStrategy("Kubernetes", false);
  KSTAGE_TRY(blueprint.Check(strategy, false));
  return Manifests(blueprint, strategy, StatusView(Yaml(status)));
}

Value ContainerOf(std::string_view spec, std::string_view status = "{}") {
  return Must(Build(Of(spec), status)).back()["spec"]["template"]["spec"]["containers"].at(0);
}

TEST(Blueprint, DerivesASchedule) {
  EXPECT_EQ(ScheduleOf({"timer:t?period=900000", "direct:in"}), "0/15 * * * ?");
  EXPECT_EQ(ScheduleOf({"timer:t?period=3600000"}), "0 0/1 * * ?");
  EXPECT_EQ(ScheduleOf({"timer:t?period=86400000"}), "0 0 * * ?");
  EXPECT_EQ(ScheduleOf({"quartz:q?cron=0+0/5+*+*+*+?+*", "cron:c?schedule=0/5 * * * *"}),
            "0/5 * * * ?");
  for (const char* uri :
       {"timer:t?period=420000", "timer:t?period=60000&delay=1", "timer:t?period=0",
        "timer:t?period=5m", "cron:c?schedule=0/3+*+*+*+*+?", "quartz:q?cron=0+0+0+L+*+?"}) {
    EXPECT_EQ(ScheduleOf({uri}), "") << uri;
  }
  EXPECT_EQ(ScheduleOf({"timer:t?period=60000", "timer:u?period=120000"}), "");
  EXPECT_EQ(ScheduleOf({"timer:t?period=60000", "kafka:topic"}), "");
}

TEST(Blueprint, FindsEndpointsInEachLanguage) {
  EXPECT_EQ(
      Of(R"(flows: [{rest: {get: [{to: 'direct:a'}]}}, {route: {from: {uri: 'direct:a', steps: [
                    {choice: {when: [{steps: [{wire-tap: {uri: 'seda:b'}}, {toD: '{{x}}'}]}]}}]}}}])")
          .Dependencies(),
      Yaml("['camel:direct', 'camel:rest', 'camel:seda']"));
  const Blueprint xml = Of(R"(sources: [{name: r.xml,
      content: '<from id="a" uri="timer:t?a=b&amp;period=60000"/><to uri="log:x"/>'}])");
  EXPECT_EQ(xml.Dependencies(), Yaml("['camel:log', 'camel:timer']"));
  EXPECT_EQ(
      Must(Build(xml)).front()["data"]["content"],
      R"(<from id="a" uri="timer:camel-k-overridden-cron?delay=0&amp;period=1&amp;repeatCount=1"/><to uri="log:x"/>)");
  // from("kafka:in")
  EXPECT_EQ(Of("sources: [{name: R.java, compression: true, content: "
               "H4sIAAAAAAAAA0srys/VUMpOTMtOtMrMU9IEAJD5nk8QAAAA}]")
                .Dependencies(),
            Yaml("['camel:kafka']"));
}

TEST(Blueprint, TheDigestIgnoresSpellingAndReplicasAlone) {
  const Value digest =
      Of("traits: {quarkus: {buildMode: [jvm]}, container: {requestCPU: '1', port: 80}}").digest();
  EXPECT_EQ(Of("replicas: 3, traits: {quarkus: {packageTypes: [fast-jar]}, container: "
               "{configuration: {port: 80}}}",
               "{trait.camel.apache.org/container.request-cpu: '1'}")
                .digest(),
            digest);
  for (const char* spec :
       {"serviceAccountName: a", "template: {spec: {hostname: a}}", "sources: [{name: a}]"}) {
    EXPECT_NE(Of(spec).digest(), Of("").digest()) << spec;
  }
}

TEST(Blueprint, BadInputIsNamed) {
  for (const auto& [spec, named] : std::initializer_list<std::pair<const char*, const char*>>{
           {"traits: {container: {port: 70000}}", "container.port"},
           {"traits: {container: {requestMemory: 1Gi}}", "container.requestMemory"},
           {"traits: {container: 3}", "trait container"},
           {"traits: {cron: {schedule: often}}", "cron.schedule"},
           {"traits: {deployer: {kind: pod}}", "deployer.kind"},
           {"traits: {deployer: {kind: cron-job}}", "no schedule"},
           {"traits: {knative-service: {enabled: true}}", "knative-service.enabled"},
           {"traits: {mount: {configs: [file]}}", "mount.configs"},
           {"traits: {environment: {vars: [A]}}", "environment.vars"},
           {"traits: {quarkus: {buildMode: [fast]}}", "quarkus.buildMode"},
           {"configuration: [{type: volume, value: v}]", "volume"},
           {"git: {url: u}", "spec.git"},
           {"template: {spec: {volumes: 3}}", "spec.template"},
           {"sources: [{name: r.yaml, content: '['}]", "r.yaml is not YAML"},
           {"sources: [{name: r.js, contentRef: gone}]", "ConfigMap gone"},
           {"sources: [{name: r.js, content: AAAA, compression: true}]", "not gzip"}}) {
    const Result<std::vector<Value>> built = Build(Of(spec));
    ASSERT_FALSE(built) << spec;
    EXPECT_TRUE(built.error().message.contains(named)) << built.error().message;
  }
}

TEST(Manifests, ProbesAndEntrypointsFollowTheRuntime) {
  constexpr std::string_view kOlder = "{runtimeProvider: quarkus}";
  EXPECT_EQ(ContainerOf("")["args"].at(0), "-Xmx268M");
  EXPECT_FALSE(ContainerOf("", kOlder).has("readinessProbe"));
  EXPECT_EQ(ContainerOf("traits: {health: {enabled: true}}", kOlder)["readinessProbe"],
            Yaml("httpGet: {path: /q/health/ready, port: 8080}"));
  EXPECT_EQ(ContainerOf("traits: {container: {probesEnabled: true}}")["livenessProbe"],
            Yaml("httpGet: {path: /q/health, port: 8080}"));
  EXPECT_FALSE(ContainerOf("traits: {container: {image: app}}").has("readinessProbe"));
  EXPECT_EQ(
      ContainerOf("traits: {container: {image: app}, jvm: {jar: a.jar}}")["args"].items().back(),
      "a.jar");
  EXPECT_TRUE(
      ContainerOf("traits: {container: {image: 'r/n/camel-k-kit-1@sha256:2'}}").has("command"));
}

TEST(Manifests, AnOlderRuntimeGetsItsSourcesListed) {
  const std::vector<Value> children =
      Must(Build(Of("sources: [{name: r.js}], resources: [{name: a.bin, rawContent: AA==}]"),
                 "{runtimeProvider: quarkus}"));
  ASSERT_EQ(children.size(), 5);
  EXPECT_EQ(children[1]["data"]["application.properties"],
            "camel.k.sources[0].location=file:/etc/camel/sources/r.js\n"
            "camel.k.sources[0].name=r\ncamel.k.sources[0].language=js\n");
  EXPECT_EQ(children[3]["metadata"]["name"], "it-resource-000");
  EXPECT_EQ(children[3]["binaryData"]["content"], "AA==");
}

}  // namespace
}  // namespace kstage::camel
