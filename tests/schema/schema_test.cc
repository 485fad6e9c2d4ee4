#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "schema/catalog.h"
#include "schema/normalize.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::schema {
namespace {

using testing::Must;
using testing::Yaml;

const Type* Pod() { return Catalog::Builtin().FindType({"v1", "Pod"}); }

Value NormalStatus(std::string_view yaml) {
  return Must(Normalize(Yaml(yaml), Pod()->MemberType("status")));
}

Value WidgetCrd() {
  return Yaml(R"(
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
  - {name: v1alpha1, served: true}
  - {name: v2beta1, served: true}
  - {name: v3, served: false}
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer, default: 3}
              at: {type: string, format: date-time}
              maybe: {type: string, nullable: true, default: x}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              inner: {type: object, default: {}, properties: {mode: {type: string, default: fast}}}
)");
}

TEST(Catalog, KnowsDiscoveryAndMergeKeysOfBuiltinKinds) {
  EXPECT_EQ(*Catalog::Builtin().FindResource({"apps/v1", "Deployment"}),
            (Resource{.api_version = "apps/v1",
                      .kind = "Deployment",
                      .plural = "deployments",
                      .namespaced = true,
                      .has_status = true,
                      .has_scale = true,
                      .short_names = {"deploy"}}));
  EXPECT_EQ(Pod()->MemberType("spec")->name, "PodSpec");
  EXPECT_EQ(Pod()->MemberType("status")->MemberType("conditions")->merge_key, "type");
  EXPECT_FALSE(Pod()->MemberType("status")->MemberType("containerStatuses")->merges);
  EXPECT_EQ(Catalog::Builtin().Find({"metrics.k8s.io/v1beta1", "PodMetrics"}), nullptr);
  EXPECT_EQ(Catalog::Builtin().ApiVersions().front(), "v1");
}

TEST(Catalog, ACopyServesTheVersionsOfACrdUntilItIsRemoved) {
  Catalog catalog = Catalog::Builtin();
  Must(catalog.AddCrd(WidgetCrd()));
  std::vector<std::string> versions = catalog.ApiVersions();
  std::erase_if(versions, [](const std::string& v) { return GroupOf(v) != "example.com"; });
  EXPECT_EQ(versions, (std::vector<std::string>{"example.com/v1", "example.com/v2beta1",
                                                "example.com/v1alpha1"}));
  EXPECT_TRUE(catalog.FindResource({"example.com/v1", "Widget"})->has_status);
  EXPECT_EQ(Catalog::Builtin().Find({"example.com/v1", "Widget"}), nullptr);

  EXPECT_FALSE(catalog.AddCrd(WidgetCrd().WithPath({"spec", "scope"}, "Galaxy")));
  catalog.RemoveCrd(WidgetCrd());
  EXPECT_EQ(catalog.kinds().size(), Catalog::Builtin().kinds().size());
}

TEST(Catalog, GuessesPlurals) {
  EXPECT_EQ(GuessPlural("NetworkPolicy"), "networkpolicies");
  EXPECT_EQ(GuessPlural("Gateway"), "gateways");
  EXPECT_EQ(GuessPlural("Ingress"), "ingresses");
}

TEST(Normalize, DropsUnknownFieldsNullsAndOmittedZeros) {
  EXPECT_EQ(NormalStatus("{phase: Running, bogus: 1, reason: '', podIPs: [], startTime: null}"),
            Yaml("{phase: Running}"));
}

TEST(Normalize, KeepsOptionalZerosAndAddsWhatIsAlwaysWritten) {
  EXPECT_EQ(NormalStatus("{containerStatuses: [{name: a, started: false}]}"), Yaml(R"(
containerStatuses:
- {name: a, started: false, ready: false, restartCount: 0, image: '', imageID: '', state: {},
   lastState: {}})"));
}

TEST(Normalize, RewritesTimesAndQuantities) {
  EXPECT_EQ(NormalStatus("{startTime: '2025-01-01T02:00:00.9+02:00'}"),
            Yaml("{startTime: '2025-01-01T00:00:00Z'}"));
  const Value node =
      Must(Normalize(Yaml("{status: {capacity: {cpu: 0.5, memory: 1024Mi, pods: 9}}}"),
                     Catalog::Builtin().FindType({"v1", "Node"})));
  EXPECT_EQ(node["status"]["capacity"], Yaml("{cpu: 500m, memory: 1Gi, pods: '9'}"));
}

TEST(Normalize, AWrongTypeIsAnErrorThatNamesTheField) {
  EXPECT_EQ(Normalize(Yaml("{spec: {containers: [{}, {ports: [{containerPort: http}]}]}}"), Pod())
                .error()
                .message,
            "spec.containers[1].ports[0].containerPort: expected an integer, found string");
  EXPECT_FALSE(Normalize(Yaml("{status: {startTime: soon}}"), Pod()));
}

TEST(Normalize, FieldsOfANewerServerSurviveAndCanCountAsChanges) {
  const Value previous = Must(Normalize(Yaml("{}"), Pod())).WithPath({"status", "novel"}, 1);
  EXPECT_EQ(Must(Normalize(previous.WithPath({"status", "reason"}, ""), Pod(), previous)),
            previous);
  const Value added = previous.WithPath({"status", "newer"}, 2);
  EXPECT_EQ(Must(Normalize(added, Pod(), previous)), previous);
  EXPECT_EQ(Must(Normalize(added, Pod(), previous, UnknownFields::kKeep)), added);
}

TEST(Normalize, PrunesAndDefaultsACustomResourceButKeepsItsZerosAndTimes) {
  Catalog catalog;
  Must(catalog.AddCrd(WidgetCrd()));
  const Type* widget = catalog.FindType({"example.com/v1", "Widget"});
  EXPECT_EQ(Must(Normalize(Yaml(R"(
metadata: {name: a, bogus: 1}
spec: {size: null, maybe: null, at: '2025-01-01T00:00:00.5Z', free: {a: {b: 0}}, bogus: 1})"),
                           widget)),
            Yaml(R"(
metadata: {name: a}
spec: {size: 3, maybe: null, at: '2025-01-01T00:00:00.5Z', free: {a: {b: 0}}, inner: {mode: fast}})"));
  EXPECT_EQ(Must(Normalize(Yaml("{spec: {size: 0}}"), widget))["spec"]["size"], 0);
}

TEST(Normalize, LeavesEveryStatusOfARealKubeletAsItIs) {
  KSTAGE_NEEDS_CORPUS();
  int checked = 0;
  for (const auto& file : std::filesystem::directory_iterator(testing::Corpus("kubelet"))) {
    if (file.path().extension() != ".jsonl") continue;
    const std::string text = testing::Contents(file);
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      const Value status = testing::Json(line)["status"];
      ASSERT_TRUE(status.is_object());
      EXPECT_EQ(Must(Normalize(status, Pod()->MemberType("status"))), status);
      ++checked;
    }
  }
  EXPECT_GT(checked, 20);
}

}  // namespace
}  // namespace kstage::schema
