#include "runtime/derived.h"

#include "runtime/fixture.h"
#include "runtime/inbox.h"
#include "runtime/index.h"
#include "runtime/totals.h"

namespace kstage::testing {
namespace {

ObjectKey Key(std::string_view name) { return {"default", name}; }
const Value& Field(const Value& config_map, std::string_view key) {
  return config_map["data"][key];
}

class DerivedTest : public RuntimeTest {
 protected:
  // Each ConfigMap that names a `parent` has that one's `colour`.
  Derived::Entry Inherit(const Value& object, const Visit& visit) {
    if (Field(object, "parent").is_null()) return {};
    ++computed;
    return {Field(maps->Get(Key(Field(object, "parent").str()), visit.reader), "colour")};
  }

  std::shared_ptr<Collection> maps = ConfigMaps();
  int computed = 0;
  Derived colours{runtime, "colours", maps, std::bind_front(&DerivedTest::Inherit, this)};
};

TEST_F(DerivedTest, FollowsItsSourceAndWhatItRead) {
  SetData("child", "{parent: p}");
  w.RunFor(2s);
  EXPECT_EQ(colours->size(), 0);
  SetData("p", "{colour: red}");
  w.RunFor(2s);
  EXPECT_EQ(colours->Find(Key("child")), "red");
  SetData("q", "{colour: blue}");
  SetData("child", "{parent: q}");
  w.RunFor(2s);
  EXPECT_EQ(colours->Find(Key("child")), "blue");

  const int earlier = computed;
  SetData("p", "{colour: green}");
  w.RunFor(2s);
  EXPECT_EQ(computed, earlier) << "it no longer reads p";
  w.Delete(kConfigMap, "child");
  w.RunFor(2s);
  EXPECT_EQ(colours->size(), 0);
}

TEST_F(DerivedTest, AnEqualResultWakesNobody) {
  SetData("p", "{colour: red}");
  SetData("child", "{parent: p}");
  w.RunFor(2s);
  std::vector<Value> seen;
  Controller reader(runtime, "reader", Priority::kNormal, [&](const Visit& visit) {
    seen.push_back(colours->Get(visit.key, visit.reader));
    return Plan();
  });
  reader.Wake(Key("child"));
  for (const char* data : {"{size: big}", "{colour: blue}", "{size: small}"}) {
    w.RunFor(2s);
    SetData("p", data);
  }
  w.RunFor(2s);
  EXPECT_EQ(seen, (std::vector<Value>{"red", "blue"}));
}

TEST_F(DerivedTest, ChangesOfOneInstantAreComputedOnce) {
  SetData("child", "{parent: p}");
  w.RunFor(2s);
  const int earlier = computed;
  for (int i = 0; i < 100; ++i) maps->Set(Key("p"), Value().WithPath({"data", "colour"}, i));
  EXPECT_EQ(computed, earlier) << "nothing is computed in the middle of a change";
  w.RunFor(1ms);
  EXPECT_EQ(computed, earlier + 1);
  EXPECT_EQ(colours->Find(Key("child")), 99);
}

TEST_F(DerivedTest, NoReconcilerSeesAChainOfThemOutOfDate) {
  const Derived lengths(
      runtime, "lengths", colours.collection(),
      [](const Value& colour, const Visit&) { return Derived::Entry{colour.str().size()}; });
  int turns = 0;
  Controller reader(runtime, "reader", Priority::kNormal, [&](const Visit& visit) {
    const size_t length = Field(maps->Get(Key("p"), visit.reader), "colour").str().size();
    EXPECT_EQ(lengths->Find(Key("child299")).integer(), length);
    ++turns;
    return Plan();
  });
  for (int i = 0; i < 300; ++i) SetData(fmt::format("child{}", i), "{parent: p}");
  w.RunFor(2s);
  reader.Wake(Key("any"));
  for (const char* data : {"{colour: red}", "{colour: yellow}"}) {
    w.RunFor(2s);
    SetData("p", data);
  }
  w.RunFor(2s);
  EXPECT_EQ(turns, 3);
}

TEST_F(DerivedTest, AnEntryIsComputedAgainAtItsExpiry) {
  const Time noon = w.executor().Now() + 1h;
  const Derived morning(runtime, "morning", maps, [&](const Value&, const Visit&) {
    return w.executor().Now() < noon ? Derived::Entry{true, noon} : Derived::Entry{};
  });
  SetData("a", "{}");
  w.RunFor(59min);
  EXPECT_EQ(morning->size(), 1);
  w.RunFor(2min);
  EXPECT_EQ(morning->size(), 0);
}

struct Sum {
  void Update(const Value& before, const Value& after) {
    members += (after.is_null() ? 0 : 1) - (before.is_null() ? 0 : 1);
    total += after["size"].integer() - before["size"].integer();
  }
  bool empty() const { return members == 0; }

  int members = 0;
  int64_t total = 0;
};

TEST(Totals, AgreeWithAPassOverAllObjects) {
  const auto things = std::make_shared<Collection>(KindRef{});
  Totals<Sum> sums(things, [](const Value& thing) { return thing["team"]; });
  Random random(7);
  PassingReader reader;
  for (int step = 0; step < 500; ++step) {
    const Value thing = Value::Object({{"team", random.Below(3)}, {"size", random.Below(100)}});
    things->Set(Key(std::to_string(random.Below(8))), random.Below(4) == 0 ? Value() : thing);
    std::array<int64_t, 3> expected{};
    for (const ObjectKey& key : things->Keys()) {
      expected[things->Find(key)["team"].integer()] += things->Find(key)["size"].integer();
    }
    for (int team = 0; team < 3; ++team) ASSERT_EQ(sums.Lookup(team, reader).total, expected[team]);
  }
}

struct CountingReader final : Reader {
  CountingReader() : Reader(1) {}
  void Wake(const Value& /*cause*/) override { ++wakes; }

  int wakes = 0;
};

Value Thing(const char* uid, int size) {
  return Value::Object({{"size", size}}).WithPath({"metadata", "uid"}, uid);
}

std::string Taken(Inbox& inbox, Reader& reader) {
  std::string text;
  for (const auto& [key, before, after] : inbox.Take(reader)) {
    text += fmt::format("{}:{}>{} ", key.name.str(), ToJson(before["size"]), ToJson(after["size"]));
  }
  return text;
}

TEST(Inbox, GivesEachObjectOnceAsItWasAndAsItIs) {
  const auto things = std::make_shared<Collection>(KindRef{});
  things->Set(Key("old"), Thing("u", 1));
  Inbox inbox(things);
  inbox.AddAll();
  CountingReader reader;
  EXPECT_EQ(Taken(inbox, reader), "old:null>1 ");

  things->Set(Key("new"), Thing("v", 5));
  things->Set(Key("old"), Thing("u", 2));
  things->Set(Key("old"), Thing("u", 3));
  things->Set(Key("passing"), Thing("w", 9));
  things->Set(Key("passing"), {});
  EXPECT_EQ(reader.wakes, 1);
  EXPECT_EQ(Taken(inbox, reader), "new:null>5 old:1>3 ");

  things->Set(Key("old"), Thing("namesake", 4));
  EXPECT_EQ(Taken(inbox, reader), "old:3>null old:null>4 ");
  EXPECT_EQ(Taken(inbox, reader), "");
}

TEST(Index, AReaderOfPresenceSleepsUntilAKeyFillsOrEmpties) {
  const auto things = std::make_shared<Collection>(KindRef{});
  Index index(things, {.keys = [](const Value&, const Index&) { return std::vector<Value>{"k"}; }});
  CountingReader reader;
  EXPECT_FALSE(index.Has("k", reader));
  things->Set(Key("a"), 1);
  EXPECT_TRUE(index.Has("k", reader));
  things->Set(Key("b"), 2);
  things->Set(Key("a"), {});
  EXPECT_EQ(reader.wakes, 1);
  things->Set(Key("b"), {});
  EXPECT_EQ(reader.wakes, 2);
}

TEST(Index, AReaderOfOnePartSleepsThroughChangesOfTheOthers) {
  const auto things = std::make_shared<Collection>(KindRef{});
  Index index(things, {.parts = [](const Value& object) {
                std::vector<std::pair<Value, Value>> parts;
                for (const auto& [key, part] : object.members()) parts.emplace_back(key, part);
                return parts;
              }});
  things->Set(Key("a"), Yaml("{x: 1, z: 1}"));
  CountingReader reader;
  EXPECT_EQ(index.Lookup("x", reader).at(Key("a")), 1);
  things->Set(Key("a"), Yaml("{x: 1, z: 2}"));
  EXPECT_EQ(reader.wakes, 0);
  things->Set(Key("a"), Yaml("{z: 2}"));
  EXPECT_EQ(reader.wakes, 1);
  EXPECT_TRUE(index.Lookup("x", reader).empty());
}

TEST(Index, FilesAnObjectAgainOnlyWhenItsInputChanges) {
  const auto things = std::make_shared<Collection>(KindRef{});
  int filings = 0;
  Index index(things, {.keys =
                           [&](const Value& object, const Index&) {
                             ++filings;
                             return std::vector{object["x"]};
                           },
                       .projection = Presence,
                       .input = [](const Value& object) { return object["x"]; }});
  for (const char* version : {"{x: 1}", "{x: 1, z: 1}", "{x: 2, z: 1}"})
    things->Set(Key("a"), Yaml(version));
  EXPECT_EQ(filings, 2);
  EXPECT_EQ(index.CountObjects(1), 0);
  EXPECT_EQ(index.CountObjects(2), 1);
}

}  // namespace
}  // namespace kstage::testing
