#include "controllers/integration/blueprint.h"

#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "controllers/integration/blueprints.h"
#include "controllers/integration/omissions.h"

namespace kstage::camel {
namespace {

std::string ScheduleOf(std::initializer_list<std::string_view> uris) {
  std::string flows;
  for (const std::string_view uri : uris) flows += fmt::format("{{from: {{uri: '{}'}}}},", uri);
  return Of(fmt::format("flows: [{}]", flows)).Schedule();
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

TEST(Blueprint, QuartzCountsWeekdaysFromOneAndACronJobFromZero) {
  EXPECT_EQ(ScheduleOf({"quartz:q?cron=0+0+12+?+*+2-6"}), "0 12 ? * 1-5");
  EXPECT_EQ(ScheduleOf({"quartz:q?cron=0+0+12+?+*+1,7"}), "0 12 ? * 0,6");
  EXPECT_EQ(ScheduleOf({"cron:c?schedule=0+12+?+*+2/3"}), "0 12 ? * 1/3");
  EXPECT_EQ(ScheduleOf({"quartz:q?cron=0+0+12+?+JUL+WED"}), "0 12 ? JUL WED");
  EXPECT_EQ(ScheduleOf({"cron:c?schedule=0+12+*+*+1"}), "0 12 * * 1")
      << "this is not Quartz's form";
}

TEST(Blueprint, WhatACronJobCannotSayStaysInTheJvm) {
  for (const char* rest :
       {"0+0+12+?+*+FRI-MON", "0+0+22-2+*+*+?", "0+0+12+?+*+6L", "0+0+12+?+*+6#3", "0+0+12+15W+*+?",
        "0+/5+*+*+*+?", "0+0+12+?+*+0", "0+0+12+?+*+8", "0+0+12+*+*+?+2030", "0+0/0+*+*+*+?",
        "{{when}}", "0+0+12+*+*+?&fireNow=true", "0+0+12+*+*+?&trigger.timeZone=UTC"}) {
    EXPECT_EQ(ScheduleOf({fmt::format("quartz:q?cron={}", rest)}), "") << rest;
  }
  EXPECT_EQ(
      Of(R"(sources: [{name: R.java, content: 'from("timer:t?period=60000" + more)'}])").Schedule(),
      "");
}

TEST(Blueprint, EachOfSeveralCronRoutesFiresAndIsWaitedFor) {
  const std::vector<Value> children = Must(Build(Of(R"yaml(
      flows: [{from: {uri: 'timer:a?period=60000'}}],
      sources: [{name: R.java, content: 'from("timer:b?period=60000").to("http://h"); // from("timer:c")'}])yaml")));
  EXPECT_EQ(
      children[0]["data"]["content"],
      R"java(from("timer:camel-k-overridden-cron?delay=0&period=1&repeatCount=1").to("http://h"); // from("timer:c"))java");
  EXPECT_TRUE(children[1]["data"]["content"].str().contains("camel-k-overridden-cron-2?"));
  EXPECT_TRUE(
      children[2]["data"]["application.properties"].str().contains("durationMaxMessages=2\n"));
}

// Without the prefixes, and without what each kit of the default runtime has.
std::string NeedsOf(std::string_view spec, std::string_view given = "{}") {
  const Value status = StatusOf(Of(spec), given);
  std::vector<std::string> names;
  for (const Value& dependency : StatusView(status).dependencies().items()) {
    std::string_view name = dependency.str().substr(dependency.str().rfind(':') + 1);
    if (name.starts_with("camel-quarkus-")) name.remove_prefix(14);
    if (name != "core" && name != "observability-services") names.emplace_back(name);
  }
  return absl::StrJoin(names, " ");
}

TEST(Dependencies, AreThoseOfEndpointsStepsAndTheWorkload) {
  for (
      const auto& [spec, needs] : std::initializer_list<std::pair<const char*, const char*>>{
          {"flows: [{from: {uri: 'imaps:h', steps: [{to: 'https:h'}, {to: 'openai:x'}, {to: "
           "'own:x'}]}}]",
           "http mail openai yaml-dsl"},
          {"flows: [{from: {uri: 'cron:c?schedule=0/5+*+*+*+*+?'}}]", "cron quartz yaml-dsl"},
          {"flows: [{from: {uri: 'cron:c?schedule=0+0+*+*+*+?'}}]", "cron timer yaml-dsl"},
          {"flows: [{from: {uri: 'cron:c?schedule=0+0+*+*+*+?'}}], traits: {cron: {enabled: "
           "false}}",
           "cron quartz yaml-dsl"},
          {"flows: [{from: {uri: 'master:lock:kafka:t'}}]", "kafka master yaml-dsl"},
          {"flows: [{routeTemplate: {from: {uri: 'timer:t?period=60000'}}}]", "timer yaml-dsl"},
          {"flows: [{errorHandler: {deadLetterChannel: {deadLetterUri: 'seda:x'}}}]",
           "seda yaml-dsl"},
          {"flows: [{rest: {bindingMode: json, openApi: {}}}]",
           "jackson platform-http rest rest-openapi yaml-dsl"},
          {"flows: [{from: {steps: [{marshal: {json: {}}}, {unmarshal: {json: {library: Gson}}}, "
           "{marshal: {zip-file: {}}},"
           " {marshal: {avro: {library: avroJackson}}}, {to: 'dataformat:csv:marshal'}]}}]",
           "csv dataformat gson jackson jackson-avro zipfile yaml-dsl"},
          {"flows: [{from: {steps: [{filter: {jsonpath: x}}, {setBody: {simple: '${jq(.a)}'}}, "
           "{bean: b}, {circuit-breaker: {}},"
           " {script: {language: {language: groovy}}}]}}]",
           "bean groovy jq jsonpath microprofile-fault-tolerance yaml-dsl"},
          {R"x(sources: [{name: R.java, content: 'import org.apache.camel.component.sql.SqlComponent; /* .to("ftp:h") */
          errorHandler(deadLetterChannel("log:e")); from("direct:a").unmarshal().json(JsonLibrary.Gson).marshal().csv()
          .split().xpath("/a").bean(b);'}])x",
           "bean csv direct gson log sql xpath java-joor-dsl"},
          {R"x(sources: [{name: r.xml, content: '<!-- <to uri="ftp:h"/> --><marshal><json/></marshal><xquery>x</xquery>'}])x",
           "jackson saxon xml-io-dsl"}}) {
    EXPECT_EQ(NeedsOf(spec), needs) << spec;
  }
  EXPECT_EQ(NeedsOf("traits: {health: {enabled: true}, cron: {schedule: '@daily'}}",
                    "{runtimeProvider: quarkus}"),
            "microprofile-health timer camel-k-cron camel-k-runtime");
}

std::string OmissionsOf(std::string_view spec, std::string_view given = "{}") {
  const Blueprint blueprint = Of(spec);
  const Value status = StatusOf(blueprint, given);
  return DescribeOmissions(blueprint, StrategyOf(blueprint), StatusView(status), KitView());
}

TEST(Dependencies, AreRefusedOnlyByTheirOwnRuntimesCatalog) {
  constexpr std::string_view kNew = "dependencies: ['camel:openai']";
  EXPECT_TRUE(Build(Of(kNew), "{runtimeVersion: 3.33.2}"));
  EXPECT_FALSE(Build(Of(kNew), "{runtimeVersion: 3.27.0}"));
  constexpr std::string_view kUnknown =
      "dependencies: ['camel:nonesuch', 'camel-k:knative', 'mvn:a:b:1']";
  EXPECT_TRUE(Build(Of(kUnknown), "{runtimeVersion: 3.99.0}"));
  EXPECT_EQ(OmissionsOf(kUnknown, "{runtimeVersion: 3.99.0}"),
            "the dependency camel:nonesuch is unknown, and is not checked");
}

TEST(Omissions, AreEachNamed) {
  EXPECT_EQ(OmissionsOf("flows: [{from: {uri: 'timer:t', steps: [{to: 'log:x'}]}}]"), "");
  for (const auto& [spec, named] : std::initializer_list<std::pair<const char*, const char*>>{
           {"flows: [{from: {uri: 'kamelet:beer-source/id'}}]", "Kamelet beer-source is"},
           {"flows: [{from: {steps: [{kamelet: {name: act}}]}}]", "Kamelet act is"},
           {R"x(sources: [{name: R.java, content: 'x.kamelet("act?a=b")'}])x", "Kamelet act is"},
           {R"x(sources: [{name: r.xml, content: '<kamelet name="act"/>'}])x", "Kamelet act is"},
           {"flows: [{from: {steps: [{to: 'knative:event/x'}]}}]", "Knative Eventing"},
           {"flows: [{from: {uri: 'master:lock:timer:t'}}]", "master:"},
           {"flows: [{from: {uri: 'myJms:queue'}}]", "scheme myJms"},
           {"flows: [{from: {uri: 'platform-http:/'}}]", "no Ingress"},
           {"sources: [{name: notes.txt}]", "source notes.txt"},
           {"traits: {mount: {hotReload: true}}", "hot reload"},
           {"traits: {mount: {configs: ['secret:a@/x', 'secret:b@/x']}}", "mounts at /x"},
           {"traits: {environment: {vars: ['A=secret:keyless']}}", "variable A"},
           {"traits: {container: {image: own}, jvm: {options: [-Da]}}", "trait jvm"},
           {"traits: {cron: {schedule: '@daily', fallback: true}}", "cron.schedule"},
           {"traits: {service: {enabled: true}}", "no Service"},
           {"template: {spec: {containers: [{name: integration, command: [sh]}]}}", "command"}}) {
    EXPECT_TRUE(OmissionsOf(spec).contains(named)) << spec << " gave: " << OmissionsOf(spec);
  }
}

TEST(Blueprint, FindsEndpointsInEachLanguage) {
  EXPECT_EQ(
      NeedsOf(
          R"(flows: [{rest: {get: [{to: 'direct:a'}]}}, {route: {from: {uri: 'direct:a', steps: [
                    {choice: {when: [{steps: [{wire-tap: {uri: 'seda:b'}}, {toD: '{{x}}'}]}]}}]}}}])"),
      "direct platform-http rest seda yaml-dsl");
  constexpr std::string_view kXml = R"(sources: [{name: r.xml,
      content: '<from id="a" uri="timer:t?a=b&amp;period=60000"/><to uri="log:x"/>'}])";
  EXPECT_EQ(NeedsOf(kXml), "log timer xml-io-dsl");
  EXPECT_EQ(
      Must(Build(Of(kXml))).front()["data"]["content"],
      R"(<from id="a" uri="timer:camel-k-overridden-cron?delay=0&amp;period=1&amp;repeatCount=1"/><to uri="log:x"/>)");
  // from("kafka:in")
  EXPECT_EQ(NeedsOf("sources: [{name: R.java, compression: true, content: "
                    "H4sIAAAAAAAAA0srys/VUMpOTMtOtMrMU9IEAJD5nk8QAAAA}]"),
            "kafka java-joor-dsl");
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
           {"traits: {cron: {schedule: '0 25 * * *'}}", "cron.schedule"},
           {"dependencies: ['camel:https']", "lacks the dependency camel:https"},
           {"sources: [{name: r.groovy}]", "groovy-dsl"},
           {"sources: [{name: r.js}], traits: {quarkus: {buildMode: [native]}}",
            "r.js cannot be compiled"},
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

}  // namespace
}  // namespace kstage::camel
