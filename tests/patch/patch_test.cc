#include "patch/patch.h"

#include <gtest/gtest.h>

#include <set>

#include "patch/field_ownership.h"
#include "schema/catalog.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage {
namespace {

using testing::Must;
using testing::Yaml;

const schema::Type* Pod() { return schema::Catalog::Builtin().FindType({"v1", "Pod"}); }

Result<Value> Patch(PatchType type, std::string_view object, std::string_view patch) {
  return ApplyPatch(type, Yaml(object), Yaml(patch), Pod());
}

// The types of the conditions a, b and c, in order, after a strategic patch of the status.
std::string ConditionsAfter(std::string_view status_patch) {
  const Value status = Must(ApplyPatch(PatchType::kStrategic,
                                       Yaml("{conditions: [{type: a}, {type: b}, {type: c}]}"),
                                       Yaml(status_patch), Pod()->MemberType("status")));
  std::string types;
  for (const Value& condition : status["conditions"].items()) types += condition["type"].str();
  return types;
}

TEST(MergePatch, MergesObjectsReplacesListsAndRemovesNulls) {
  EXPECT_EQ(Must(Patch(PatchType::kMerge, "{a: {b: 1, c: 2}, d: [1], e: 1}",
                       "{a: {b: null}, d: [2], e: {f: null, g: 1}}")),
            Yaml("{a: {c: 2}, d: [2], e: {g: 1}}"));
  EXPECT_FALSE(Patch(PatchType::kMerge, "{}", "[]"));
}

TEST(StrategicMerge, MergesItemsByKeyAndReplacesOtherLists) {
  EXPECT_EQ(Must(Patch(PatchType::kStrategic,
                       "{status: {conditions: [{type: a, reason: r, message: m}], "
                       "containerStatuses: [{name: x}]}}",
                       "{status: {conditions: [{type: a, reason: null, status: s}], "
                       "containerStatuses: [{name: z}]}}")),
            Yaml("{status: {conditions: [{type: a, message: m, status: s}], containerStatuses: "
                 "[{name: z}]}}"));
}

TEST(StrategicMerge, OrdersItemsAsTheServerDoes) {
  EXPECT_EQ(ConditionsAfter("{conditions: [{type: b}]}"), "abc");
  EXPECT_EQ(ConditionsAfter("{conditions: [{type: x}]}"), "xabc");
  EXPECT_EQ(ConditionsAfter("{conditions: [{type: c}, {type: x}, {type: a}]}"), "bcxa");
  EXPECT_EQ(ConditionsAfter("{$setElementOrder/conditions: [{type: c}, {type: b}, {type: a}]}"),
            "cba");
}

TEST(StrategicMerge, FollowsDirectives) {
  EXPECT_EQ(ConditionsAfter("{conditions: [{type: b, $patch: delete}]}"), "ac");
  EXPECT_EQ(ConditionsAfter("{conditions: [{$patch: replace}, {type: x}]}"), "x");
  EXPECT_EQ(Must(Patch(PatchType::kStrategic, "{metadata: {finalizers: [a, b]}}",
                       "{metadata: {$deleteFromPrimitiveList/finalizers: [a], finalizers: [c]}}")),
            Yaml("{metadata: {finalizers: [c, b]}}"));
  EXPECT_EQ(Must(Patch(PatchType::kStrategic, "{spec: {volumes: [{name: v, emptyDir: {}}]}}",
                       "{spec: {volumes: [{name: v, $retainKeys: [name, nfs], nfs: {path: /}}]}}")),
            Yaml("{spec: {volumes: [{name: v, nfs: {path: /}}]}}"));
}

TEST(StrategicMerge, RefusesAnItemWithoutItsKeyAndAnUnknownDirective) {
  const char* pod = "{status: {conditions: [{type: a}]}}";
  EXPECT_FALSE(Patch(PatchType::kStrategic, pod, "{status: {conditions: [{reason: r}]}}"));
  EXPECT_FALSE(Patch(PatchType::kStrategic, pod, "{status: {$patch: shuffle}}"));
}

TEST(JsonPatch, RunsOperationsInOrderAndNamesTheOneThatFails) {
  EXPECT_EQ(Must(Patch(PatchType::kJson, "{a/b: [1, 2]}", R"(
- {op: add, path: /a~1b/-, value: 3}
- {op: move, from: /a~1b/0, path: /c}
- {op: test, path: /c, value: 1.0})")),
            Yaml("{a/b: [2, 3], c: 1}"));
  EXPECT_EQ(Patch(PatchType::kJson, "{}", "[{op: remove, path: /a}]").error().message,
            R"(JSON patch "remove" at "/a": there is no "a")");
}

TEST(JsonPatch, CannotGrowADocumentWithoutBound) {
  const std::vector<Value> doublings(64, Yaml("{op: copy, from: /a, path: /a/-}"));
  EXPECT_FALSE(ApplyPatch(PatchType::kJson, Yaml("{a: [1]}"), Value::Array(doublings), nullptr));
}

TEST(JsonPatch, PassesTheRfcSuiteExceptWhereTheServerIsLaxer) {
  KSTAGE_NEEDS_CORPUS();
  // The server reads an index as any integer: also a negative one, or with leading zeros.
  const std::set<std::string_view> lax_paths = {"/bar/-1", "/00", "/01"};
  int checked = 0;
  for (const char* file : {"json-patch/tests.json", "json-patch/spec_tests.json"}) {
    const Value suite = testing::Json(testing::Contents(testing::Corpus(file)));
    for (const Value& test : suite.items()) {
      if (test["disabled"].boolean()) continue;
      const Result<Value> result =
          ApplyPatch(PatchType::kJson, test["doc"], test["patch"], nullptr);
      const bool lax = lax_paths.contains(test["patch"].at(0)["path"].str());
      EXPECT_EQ(result.has_value(), lax || !test.has("error")) << ToJson(test);
      if (result && test.has("expected")) {
        EXPECT_EQ(*result, test["expected"]) << ToJson(test);
      }
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(Apply, AloneOnlyMerges) {
  EXPECT_EQ(Must(Patch(PatchType::kApply, "{spec: {containers: [{name: a, args: [x]}, {name: b}]}}",
                       "{spec: {containers: [{name: a, args: [z]}, {name: c}]}}")),
            Yaml("{spec: {containers: [{name: a, args: [z]}, {name: b}, {name: c}]}}"));
  EXPECT_FALSE(Patch(PatchType::kApply, "{}", "{spec: {containers: [{name: a}, {name: a}]}}"));
}

class Ownership : public ::testing::Test {
 protected:
  // Each write goes through managedFields, as between two requests.
  std::vector<std::string> Apply(const char* name, std::string_view config, bool force = false) {
    FieldOwnership ownership(managed_fields_, Pod());
    const auto applied = Must(ownership.Apply({name, "", true}, object_, Yaml(config), force));
    if (applied.conflicts.empty()) object_ = applied.object;
    managed_fields_ = ownership.ToValue("v1");
    std::vector<std::string> conflicts;
    conflicts.reserve(applied.conflicts.size());
    for (const auto& [field, entry] : applied.conflicts)
      conflicts.push_back(fmt::format("{} is owned by {:?}", field, entry["manager"].str()));
    return conflicts;
  }

  void Update(const Value& after) {
    managed_fields_ = UpdateRecorder().Record(managed_fields_, {"editor"}, object_, after, Pod());
    object_ = after;
  }

  Value object_;
  Value managed_fields_;
};

TEST_F(Ownership, ADroppedFieldGoesUnlessAnotherOwnsIt) {
  Apply("one",
        "{metadata: {labels: {a: '1', b: '2'}}, spec: {containers: [{name: x}, {name: z}]}}");
  Apply("two", "{metadata: {labels: {b: '2'}}}");
  Apply("one", "{spec: {containers: [{name: z}]}}");
  EXPECT_EQ(object_, Yaml("{metadata: {labels: {b: '2'}}, spec: {containers: [{name: z}]}}"));
}

TEST_F(Ownership, ChangingAnothersFieldConflictsUnlessForced) {
  Apply("one", "{spec: {hostname: a}}");
  EXPECT_EQ(Apply("two", "{spec: {hostname: b}}"),
            std::vector<std::string>{R"(.spec.hostname is owned by "one")"});
  EXPECT_TRUE(Apply("two", "{spec: {hostname: b}}", true).empty());
  Apply("one", "{}");
  EXPECT_EQ(object_, Yaml("{spec: {hostname: b}}"));
}

TEST_F(Ownership, AnUpdateTakesTheFieldsThatItChanges) {
  Apply("one", "{spec: {hostname: a, subdomain: s}}");
  Update(object_.WithPath({"spec", "hostname"}, "b"));
  Apply("one", "{}");
  EXPECT_EQ(object_, Yaml("{spec: {hostname: b}}"));
}

}  // namespace
}  // namespace kstage
