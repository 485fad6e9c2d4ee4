#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "objects.h"
#include "runtime/no_op.h"
#include "transcript.h"

namespace kstage::testing {
namespace {

// Strategic merge patches over a few names, so that they often meet what earlier ones have left.
class PatchMaker {
 public:
  explicit PatchMaker(uint64_t seed) : random_(seed) {}

  Value Next() {
    switch (random_.Below(5)) {
      case 0:
        return Value::Object({{"metadata", Finalizers()}});
      case 1:
        return InPodSpec(Value::Object({{"nodeSelector", Labels()}}));
      case 2:
        return InPodSpec(Value::Object(
            {{"containers", Value::Array({KeyedList("env", "value").With("name", "app")})}}));
      default:
        return InPodSpec(KeyedList("initContainers", "image"));
    }
  }

 private:
  static Value InPodSpec(const Value& spec) {
    return Value().WithPath({"spec", "template", "spec"}, spec);
  }

  // Distinct, and in any order.
  std::vector<Value> Names(std::string_view prefix = "") {
    std::vector<Value> names;
    for (const char letter : std::string_view("abcde")) {
      if (random_.Chance(0.5)) continue;
      names.emplace(names.begin() + random_.Below(names.size() + 1),
                    fmt::format("{}{}", prefix, letter));
    }
    return names;
  }

  Value Word() { return random_.Chance(0.8) ? "x" : "y"; }

  Value KeyedList(const std::string& list, std::string_view field) {
    std::vector<Value> order;
    std::vector<Value> items;
    for (const Value& name : Names()) {
      const Value item = Value::Object({{"name", name}});
      const uint64_t choice = random_.Below(6);
      if (choice == 0) items.push_back(item.With("$patch", "delete"));
      if (choice >= 3) items.push_back(item.With(field, Word()));
      if (choice != 0 || random_.Chance(0.2)) order.push_back(item);
    }
    if (random_.Chance(0.08)) items.push_back(Value::Object({{"$patch", "replace"}}));
    return WithOrder(list, items, std::move(order));
  }

  Value Finalizers() {
    const std::vector<Value> order = Names("example.com/");
    std::vector<Value> added;
    for (const Value& name : order) {
      if (random_.Chance(0.5)) added.push_back(name);
    }
    Value patch = WithOrder("finalizers", added, order);
    if (random_.Chance(0.6)) return patch;
    std::vector<Value> unwanted = Names("example.com/");
    // The server goes through a patch in no fixed order, so it must not both add and delete a name.
    std::erase_if(unwanted, [&](const Value& name) { return std::ranges::contains(added, name); });
    return patch.With("$deleteFromPrimitiveList/finalizers", Value::Array(unwanted));
  }

  // Now and then the order contradicts the items.
  Value WithOrder(const std::string& list, std::span<const Value> items, std::vector<Value> order) {
    Value patch = Value::Object();
    if (!items.empty() || random_.Chance(0.3)) patch = patch.With(list, Value::Array(items));
    if (random_.Chance(0.4)) return patch;
    if (random_.Chance(0.1)) std::ranges::reverse(order);
    if (random_.Chance(0.1) && !order.empty()) order.pop_back();
    return patch.With("$setElementOrder/" + list, Value::Array(order));
  }

  Value Labels() {
    Value labels = Value::Object();
    for (const Value& name : Names()) {
      labels = labels.With(name.str(), random_.Chance(0.3) ? Value() : Word());
    }
    if (random_.Chance(0.7)) return labels;
    return labels.With("$patch", random_.Chance(0.7) ? "replace" : "delete");
  }

  Random random_;
};

TEST(Contract, RandomStrategicPatchesMergeAlikeAndOnlyNoOpsAreSuppressed) {
  ExpectSameAnswers([](Transcript& t) {
    constexpr int kPatches = 600;
    const char* target = "apps/v1 Deployment d";
    Value object = t.Create(target, WorkloadWith());
    PatchMaker maker(1);
    int refused = 0;
    int suppressed = 0;
    for (int i = 0; i < kPatches; ++i) {
      Write write = Write::GuardedPatch(object, maker.Next());
      write.patch_type = PatchType::kStrategic;
      const Value answer = t.Strategic(target, write.body);
      if (ChangesNothing(write, object)) {
        ++suppressed;
        ASSERT_EQ(answer, object) << i << ": " << ToJson(write.body);
      }
      refused += answer.is_null() ? 1 : 0;
      if (!answer.is_null()) object = answer;
    }
    EXPECT_GT(suppressed, kPatches / 20);
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, kPatches / 5);
  });
}

}  // namespace
}  // namespace kstage::testing
