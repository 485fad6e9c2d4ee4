// Builds what a kit lists, and starts it as the controller's pod says. See docs/integration.md.
#include <gtest/gtest.h>

#include <map>
#include <memory>

#include "jvm/image.h"
#include "jvm/pod_process.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const KindRef kIntegration{"camel.apache.org/v1", "Integration"};
const KindRef kKit{"camel.apache.org/v1", "IntegrationKit"};

class OnAJvm : public ::testing::Test {
 protected:
  OnAJvm() {
    const EngineSetup setup{.controllers = {"integration"},
                            .options = "{camelRuntimeVersion: 3.27.0}"};
    w_.InstallCrds(World::Configured(setup).crds);
    w_.Start(setup);
  }
  static void TearDownTestSuite() { images_.clear(); }

  void Apply(std::string_view spec) {
    w_.Apply(Yaml("{apiVersion: camel.apache.org/v1, kind: Integration, metadata: {name: it}}")
                 .With("spec", Yaml(spec)));
    w_.RunFor(1min);
  }

  Value Kit() { return w_.List(kKit).at(0); }

  // Plays the builder. Tests that ask for the same kit share its image.
  const Image& BuildKit() {
    const std::string name(Kit()["metadata"]["name"].str());
    const Image& image = images_.try_emplace(name, Kit()).first->second;
    const Value status = Yaml("{phase: Ready, image: built}").With("artifacts", image.Artifacts());
    w_.Patch(kKit, name, ToJson(Value().With("status", status)), "status");
    w_.RunFor(1min);
    return image;
  }

  Value PodTemplate() { return w_.Get(kDeployment, "it")["spec"]["template"]; }

  PodProcess Run(std::string_view spec) {
    Apply(spec);
    const Image& image = BuildKit();
    return {w_, PodTemplate(), image};
  }

  PodProcess RunJob(std::string_view spec) {
    Apply(spec);
    const Image& image = BuildKit();
    return {w_, w_.Get(kCronJob, "it")["spec"]["jobTemplate"]["spec"]["template"], image};
  }

  EmbeddedWorld w_;
  static inline std::map<std::string, Image> images_;
};

TEST_F(OnAJvm, ATimerFiresAgainAndAgain) {
  PodProcess pod = Run(R"(
flows: [{from: {uri: 'timer:t?period=200&includeMetadata=true', steps: [{log: '{{word}} ${exchangeProperty.CamelTimerCounter}'}]}}]
traits: {camel: {properties: [word=tick]}})");
  EXPECT_TRUE(pod.Prints("tick 3")) << pod.log();
}

TEST_F(OnAJvm, RestAnswersAndPassesItsReadinessProbe) {
  PodProcess pod = Run(R"(
flows: [{rest: {get: [{path: /hello, to: 'direct:hello'}]}}]
sources:
- name: answer
  language: xml
  content: <routes><route><from uri="direct:hello"/><setBody><constant>hello from XML</constant></setBody></route></routes>)");
  ASSERT_TRUE(pod.Prints("Listening on")) << pod.log();
  const Value container = PodTemplate()["spec"]["containers"].at(0);
  const Value probe = container["readinessProbe"]["httpGet"];
  const std::string health = pod.Get(probe["port"].integer(), probe["path"].str());
  EXPECT_EQ(ParseJson(health).value_or(Value())["status"], "UP") << health;
  EXPECT_EQ(pod.Get(container["ports"].at(0)["containerPort"].integer(), "/hello"),
            "hello from XML");
}

TEST_F(OnAJvm, ACronJobRunsItsRouteOnceAndEnds) {
  PodProcess pod =
      RunJob("flows: [{from: {uri: 'timer:t?period=600000', steps: [{log: 'the ${id} run'}]}}]");
  EXPECT_EQ(pod.ExitCode(), 0) << pod.log();
  EXPECT_TRUE(pod.log().contains(" run\n")) << pod.log();
  EXPECT_EQ(pod.log().find(" run\n"), pod.log().rfind(" run\n")) << pod.log();
}

TEST_F(OnAJvm, ACronJobRunsEachOfItsRoutes) {
  PodProcess pod = RunJob(R"(
flows:
- from:
    uri: timer:a?period=600000
    steps: [{split: {constant: 'x,y,z', steps: [{log: 'part ${body}'}]}}, {log: first done}]
- from: {uri: 'timer:b?period=600000', steps: [{delay: {constant: '2000'}}, {log: second done}]}
- from: {uri: 'timer:c?period=600000', steps: [{log: third done}]})");
  EXPECT_EQ(pod.ExitCode(), 0) << pod.log();
  for (const char* line : {"part z", "first done", "second done", "third done"}) {
    EXPECT_TRUE(pod.log().contains(line)) << line << " is not in\n" << pod.log();
  }
}

TEST_F(OnAJvm, MountedConfigurationResolves) {
  w_.Apply(ConfigMap("whole", "data: {a: one, b.c: two}"));
  w_.Apply(ConfigMap("part", "data: {c: three, unwanted: here}"));
  w_.Apply(
      Yaml("{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {d: Zm91cg==, f: c2l4}}"));
  w_.Apply(ConfigMap("files", "data: {e.txt: five}"));
  PodProcess pod = Run(R"(
flows:
- from:
    uri: timer:t?period=200
    steps:
    - setBody: {constant: 'resource:classpath:e.txt'}
    - log: '{{a}} {{b.c}} {{c}} {{d}} ${body} {{unwanted:absent}}'
    - setBody: {constant: 'resource:file:/opt/f'}
    - log: 'the file has ${body}, the key is {{f:absent}}'
traits:
  mount:
    configs: ['configmap:whole', 'configmap:part/c', 'secret:keys/d', 'secret:keys/f@/opt/f']
    resources: ['configmap:files/e.txt'])");
  EXPECT_TRUE(pod.Prints("one two three four five absent")) << pod.log();
  EXPECT_TRUE(pod.Prints("the file has six")) << pod.log();
}

TEST_F(OnAJvm, AVariableComesFromASecret) {
  w_.Apply(Yaml("{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {token: c2VzYW1l}}"));
  PodProcess pod = Run(R"(
flows: [{from: {uri: 'timer:t?period=200', steps: [{log: 'open ${env:TOKEN} in ${env:NAMESPACE}'}]}}]
traits: {environment: {vars: ['TOKEN=secret:keys/token']}})");
  EXPECT_TRUE(pod.Prints("open sesame in default")) << pod.log();
}

TEST_F(OnAJvm, AJavaSourceIsCompiledAndRuns) {
  PodProcess pod = Run(R"(
sources:
- name: Sum.java
  content: |
    public class Sum extends org.apache.camel.builder.RouteBuilder {
      public void configure() { from("timer:t?period=200").log("the sum is " + (20 + 22)); }
    })");
  EXPECT_TRUE(pod.Prints("the sum is 42")) << pod.log();
}

TEST_F(OnAJvm, AnImageRunsItsOwnRoutes) {
  const std::string flows =
      "[{from: {uri: 'timer:t?period=200', steps: [{log: 'built in, and {{word}}'}]}}]";
  Apply("flows: " + flows);
  const Image image(Kit(), flows);
  w_.Patch(kIntegration, "it",
           "spec: {flows: null, traits: {container: {image: own}, camel: {properties: "
           "[word=configured]}}}");
  w_.RunFor(1min);
  ASSERT_FALSE(PodTemplate()["spec"]["containers"].at(0).has("command"));
  PodProcess pod(w_, PodTemplate(), image);
  EXPECT_TRUE(pod.Prints("built in, and configured")) << pod.log();
}

}  // namespace
}  // namespace kstage::testing
