#include <gtest/gtest.h>

#include <algorithm>

#include "controllers/integration/blueprints.h"
#include "controllers/integration/kit.h"

namespace kstage::camel {
namespace {

Value Named(const Value& list, const Value& name) { return FindBy(list.items(), "name", name); }

std::string PropertiesOf(std::string_view spec, std::string_view status = "{}") {
  for (const Value& child : Must(Build(Of(spec), status))) {
    if (ObjectView(child).name() == "it-application-properties") {
      return std::string(child["data"]["application.properties"].str());
    }
  }
  return "none";
}

TEST(Manifests, ProbesAndEntrypointsFollowTheRuntime) {
  constexpr std::string_view kOlder = "{runtimeProvider: quarkus}";
  EXPECT_EQ(ContainerOf("")["args"].at(0), "-Xmx268M");
  EXPECT_FALSE(ContainerOf("", kOlder).has("readinessProbe"));
  EXPECT_EQ(ContainerOf("traits: {health: {enabled: true}}", kOlder)["readinessProbe"],
            Yaml("httpGet: {path: /q/health/ready, port: 8080}"));
  EXPECT_EQ(ContainerOf("traits: {container: {probesEnabled: true}}", kOlder)["livenessProbe"],
            Yaml("httpGet: {path: /q/health, port: 8080}"));
  EXPECT_EQ(ContainerOf("traits: {container: {probesEnabled: true}}")["livenessProbe"],
            Yaml("httpGet: {path: /observe/health/live, port: 9876}"));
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

TEST(Manifests, VariablesAreTrimmedAndMayBeReferences) {
  const Value env = ContainerOf(
      "traits: {environment: {vars: ['A = b c ', 'B=configmap:m/k', 'C=secret:s.t/k', "
      "'CAMEL_K_DIGEST=x']}}")["env"];
  EXPECT_EQ(Named(env, "A")["value"], "b c");
  EXPECT_EQ(Named(env, "B")["valueFrom"], Yaml("configMapKeyRef: {name: m, key: k}"));
  EXPECT_EQ(Named(env, "C")["valueFrom"], Yaml("secretKeyRef: {name: s.t, key: k}"));
  EXPECT_NE(Named(env, "CAMEL_K_DIGEST")["value"], "x");
  EXPECT_EQ(Named(env, "CAMEL_K_MOUNT_PATH_SECRETS")["value"], "/etc/camel/conf.d/_secrets");
}

TEST(Manifests, TheJavaCommandFollowsTheTemplateAndTheProxies) {
  const Value args = ContainerOf(R"(
      traits: {environment: {vars: ['HTTPS_PROXY=http://u:p@proxy.test:3128', 'NO_PROXY=.svc, a']}},
      template: {spec: {containers: [{name: integration, args: [-Da], resources: {limits: {memory: 2G}},
                                      volumeMounts: [{name: v, mountPath: /extra}]}]}})")["args"];
  EXPECT_EQ(Value::Array(args.items().first(8)),
            Yaml("[-Da, -Xmx1000M, -Dhttps.proxyHost=proxy.test, -Dhttps.proxyPort=3128, "
                 "-Dhttps.proxyUser=u, "
                 "-Dhttps.proxyPassword=p, '-Dhttp.nonProxyHosts=*.svc|a', -cp]"));
  EXPECT_TRUE(args.at(8).str().contains(":/extra:"));
  EXPECT_EQ(ContainerOf("traits: {jvm: {options: ['-XX:MaxRAMPercentage=75']}}")["args"].at(1),
            "-cp");
}

TEST(Manifests, KeysOfOneConfigMapShareAFolderThatCamelReads) {
  constexpr std::string_view kSpec =
      "traits: {mount: {configs: ['configmap:m/a', 'configmap:m/b', 'secret:s/k@/opt/k'], "
      "resources: ['secret:r']}}";
  const Value pod = PodOf(kSpec);
  EXPECT_EQ(pod["volumes"].at(2)["configMap"],
            Yaml("{name: m, items: [{key: a, path: a}, {key: b, path: b}]}"));
  EXPECT_EQ(pod["containers"].at(0)["volumeMounts"].at(3)["subPath"], "k");
  EXPECT_EQ(PropertiesOf(kSpec),
            "camel.main.cloud-properties-location=/etc/camel/conf.d/_configmaps/m,/opt/k\n");
}

TEST(Manifests, PodsRunAsAnOrdinaryUserUnlessOpenShiftOrATraitChooses) {
  EXPECT_EQ(PodOf("")["securityContext"],
            Yaml("{runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}"));
  EXPECT_EQ(PodOf("traits: {security-context: {runAsUser: 7}}")["securityContext"]["runAsUser"], 7);
  EXPECT_EQ(ContainerOf("traits: {container: {runAsUser: 0}}")["securityContext"]["runAsUser"], 0);
  const Value status = StatusOf(Of(""));
  const auto pod = [&](Strategy strategy, bool openshift) {
    return Must(Manifests(Of(""), strategy, StatusView(status), openshift))
        .back()["spec"]["template"]["spec"];
  };
  EXPECT_EQ(pod(Strategy::kDeployment, true)["securityContext"],
            Yaml("{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"));
  EXPECT_FALSE(pod(Strategy::kKnative, false).has("securityContext"));
  EXPECT_EQ(Named(pod(Strategy::kKnative, false)["containers"].at(0)["env"], "NAMESPACE")["value"],
            "ns");
}

TEST(Manifests, TheWorkloadGetsAnnotationsAndAPullSecret) {
  const Value deployment =
      Must(Build(Of("traits: {pull-secret: {secretName: login}, container: {name: main}}",
                    "{team: a, kubectl.kubernetes.io/last-applied-configuration: x}")))
          .back();
  EXPECT_EQ(ObjectView(deployment).annotations(), Yaml("team: a"));
  const ObjectView pod(deployment["spec"]["template"]);
  EXPECT_EQ(pod.annotations(), Yaml("{team: a, kubectl.kubernetes.io/default-container: main}"));
  EXPECT_EQ(pod.spec()["imagePullSecrets"], Yaml("[{name: login}]"));
}

TEST(Manifests, WithoutAutoTheServiceMustBeSwitchedOn) {
  EXPECT_FALSE(Of("flows: [{from: {uri: 'platform-http:/'}}], traits: {service: {auto: false}}")
                   .WantsService());
}

TEST(Manifests, ANativeImageHoldsItsJavaAndReadsTheRest) {
  constexpr std::string_view kNative =
      "{traits: {quarkus: {buildMode: [native]}, jvm: {jar: app-runner}}}";
  EXPECT_EQ(PropertiesOf("sources: [{name: R.java}]", kNative), "");
  EXPECT_TRUE(PropertiesOf("sources: [{name: R.java}, {name: r.yml}]", kNative)
                  .contains("pattern=classpath:routes/R.java,file:/etc/camel/sources/**\n"));
  const Value container = ContainerOf("sources: [{name: R.java}, {name: r.yml}]", kNative);
  EXPECT_EQ(container["volumeMounts"].at(0)["mountPath"], "/etc/camel/sources/r.yml.yaml");
  EXPECT_EQ(container["command"], Yaml("[./app-runner]"));
}

TEST(Kits, ArtifactsGiveTheClassPathOrTheProgram) {
  EXPECT_EQ(KitView(Yaml("status: {artifacts: [{target: d/app/a.jar}, {target: d/quarkus/b.jar}]}"))
                .ClassPath(),
            "d/app/*");
  EXPECT_EQ(KitView(Yaml("{metadata: {labels: {camel.apache.org/kit.layout: native-sources}},"
                         " status: {artifacts: [{target: app-runner}]}}"))
                .Runner(),
            "app-runner");
}

}  // namespace
}  // namespace kstage::camel
