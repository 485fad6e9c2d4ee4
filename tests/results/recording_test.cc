#include <gtest/gtest.h>

#include <algorithm>

#include "results/script.h"
#include "results/store_feed.h"
#include "results/watch_feed.h"
#include "value/json_like.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using results::Entry;
using enum Entry::Type;

// `simulate -f tests/results/shop.yaml --pack kubelet --for 3m --record`, when the format was new.
constexpr const char* kKept = "tests/results/version1.run";

TEST(Recording, OfTheFirstFormatStillReportsAndReplays) {
  const Value outcome = Json(OutputOf({"report", kKept, "-o", "json"}));
  EXPECT_EQ(outcome, Json(Contents("tests/results/version1.json")));
  const std::string replayed = OutputOf({"simulate", "--replay", kKept, "--with-nodes"});
  EXPECT_TRUE(replayed.contains("Job default/flaky failed: BackoffLimitExceeded")) << replayed;
}

TEST(Recording, IsJsonLinesInGzipThatOnlyItsOwnerReads) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.run";
  const std::vector<std::string> command{"simulate",       "-f",       "tests/results/shop.yaml",
                                         "--pack=kubelet", "--record", path};
  const std::string out = OutputOf(command);
  EXPECT_TRUE(out.contains(
      "\n1 pod left Pending: Insufficient cpu\nDeployment default/giant has 0 of 1 ready\n"))
      << out;
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
  const Finished kinds = Subprocess::Run(
      {"sh", "-c",
       R"(zcat "$0" | jq -sc '[.[0].version, (map((.found // .object).kind // empty) | unique)]')",
       path});
  EXPECT_EQ(kinds.out, R"([1,["Deployment","Job","Node","Pod","ReplicaSet"]])"
                       "\n")
      << kinds.err;

  const std::string bytes = Contents(path);
  const Finished again = Kstage(command);
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_TRUE(again.err.contains("never replaces")) << again.err;
  EXPECT_TRUE(Contents(path) == bytes);
}

Value AnyJson(Random& random, int depth) {
  const uint64_t sort = random.Below(depth > 0 ? 6 : 3);
  if (sort < 3) return std::array<Value, 3>{Value(), random.Below(2), "text"}[sort];
  if (sort == 3) return Value::Array({AnyJson(random, depth - 1)});
  Value object = Value::Object();
  for (const char* key : {"a", "b", "c"}) {
    if (random.Chance(0.6)) object = object.With(key, AnyJson(random, depth - 1));
  }
  return object;
}

TEST(Recording, GivesBackEveryVersionExactly) {
  const ScratchFolder folder;
  const std::string path = folder.path() / "a.run";
  const auto writer = Must(results::RecordingWriter::Create(path));
  writer->Add({.type = kBegin});
  Random random(1);
  std::vector<Value> versions{Value()};
  for (int i = 0; i < 2000; ++i) {
    versions.push_back(ConfigMap("c").With("spec", AnyJson(random, 3)));
    writer->Add({kChange, i, versions[i], versions[i + 1]});
  }
  Must(writer->Finish());
  const std::vector<Entry> entries = EntriesOf(path);
  for (int i = 1; i <= 2000; ++i) {
    ASSERT_EQ(entries.at(i).after, versions[i]);
    ASSERT_EQ(entries.at(i).time, i - 1);
  }
}

TEST(Recording, ReadWithoutVersionsDiffersInNothingElse) {
  const std::vector<Entry> exact = EntriesOf(kKept);
  size_t next = 0;
  int outdated = 0;
  const auto compare = [&](const Entry& entry) {
    const Value& expected = exact.at(next++).after;
    outdated += entry.after == expected ? 0 : 1;
    EXPECT_EQ(entry.after.WithoutPath({"metadata", "resourceVersion"}),
              expected.WithoutPath({"metadata", "resourceVersion"}));
  };
  Must(results::ReadRecording(kKept, compare, results::Versions::kAny));
  EXPECT_EQ(next, exact.size());
  EXPECT_GT(outdated, 10);
}

TEST(ParseJsonLike, GivesTheSameWhateverItIsLike) {
  Random random(2);
  for (int i = 0; i < 5000; ++i) {
    const Value value = AnyJson(random, 2);
    ASSERT_EQ(Must(ParseJsonLike(ToJson(value), AnyJson(random, 2))), value);
  }
}

TEST(Recording, CutAnywhereGivesWhatCameBeforeAndSaysSo) {
  const std::string bytes = Contents(kKept);
  const std::vector<Entry> whole = EntriesOf(kKept);
  const ScratchFolder folder;
  size_t longest = 0;
  // Without gzip's last eight bytes, which are a checksum and a length, every line is still there.
  for (size_t size = 120; size < bytes.size() - 8; size += size + 40 < bytes.size() ? 17 : 1) {
    const std::vector<Entry> part = EntriesOf(folder.Write("cut.run", bytes.substr(0, size)));
    ASSERT_EQ(part.back().type, kCut) << size;
    ASSERT_GE(part.size(), longest);
    longest = part.size();
    for (size_t i = 0; i + 1 < part.size(); ++i) ASSERT_EQ(part[i].after, whole.at(i).after);
  }
  EXPECT_GE(longest, whole.size());
  const Finished run =
      Kstage({"report", folder.Write("cut.run", bytes.substr(0, bytes.size() * 9 / 10))});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_TRUE(run.err.contains("warning: ") && run.err.contains("is cut short")) << run.err;
}

TEST(Recording, ThatIsNoneOrIsDamagedIsAnError) {
  const ScratchFolder folder;
  const std::string header =
      R"({"format":"kstage-recording","version":1,"start":"2025-01-01T00:00:00Z"})"
      "\n";
  std::string flipped = Contents(kKept);
  flipped[flipped.size() / 2] ^= 4;
  for (const auto& [text, says] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "is not a recording"},
           {"apiVersion: v1\nkind: Pod\n", "is not a recording"},
           {R"({"format":"kstage-recording","version":2})", "of version 2"},
           {header + "oops\n{\"t\":1}\n", "damaged at line 2"},
           {header + "{\"t\":2}\n{\"t\":1}\n", "its time goes back"},
           {header + R"({"t":1,"id":4,"patch":{}})"
                     "\n",
            "an object that is not there"},
           {Contents(kKept) + Contents(kKept), "goes on after its end"},
           {flipped, "is damaged"}}) {
    const std::string path = folder.Write("a.run", text);
    for (const Finished& run : {Kstage({"report", path}), Kstage({"simulate", "--replay", path})}) {
      EXPECT_EQ(run.exit_code, 1) << says;
      EXPECT_EQ(run.out, "");
      EXPECT_TRUE(run.err.contains(says)) << run.err;
    }
  }
  EXPECT_TRUE(Kstage({"report", folder.path()}).err.contains("is a directory"));
}

TEST(Recording, OfSeveralScenariosHasOneAfterTheOther) {
  const ScratchFolder folder;
  const std::string one = folder.path() / "one.run", two = folder.path() / "two.run";
  OutputOf({"test", "examples/gang-start", "--record", one});
  OutputOf({"test", "examples/gang-start", "--record", two, "--repeat", "2"});
  const Value once = OutcomeIn(one), twice = OutcomeIn(two);
  EXPECT_GT(once["pods"]["created"].integer(), 0);
  EXPECT_EQ(twice["pods"]["created"].integer(), 2 * once["pods"]["created"].integer());
  EXPECT_EQ(twice["seconds"].number(), 2 * once["seconds"].number());
  EXPECT_EQ(twice["nodes"]["peak"], once["nodes"]["peak"]);
  EXPECT_EQ(twice["end"], once["end"]);
}

// A cluster that is followed through watches, which a test can break, and through its store.
class Watching : public ::testing::Test {
 protected:
  Result<> Begin() {
    watches_.emplace(world_.executor(), *connection_, std::span<const KindRef>(),
                     [this](const Entry& entry) { watched_.Add(entry); });
    KSTAGE_TRY(watches_->Begin());
    store_.emplace(
        world_.executor(), world_.cluster(), [this](const Entry& entry) { stored_.Add(entry); },
        results::StoreFeed::Clock::kVirtual);
    return {};
  }
  void Refuse(std::string kind, int code) {
    connection_->faults().on_call = [kind = std::move(kind), code](const ApiCall& call) {
      const bool refused = code >= 0 && (kind.empty() || call.kind == kind);
      return refused ? std::optional(ApiError{.code = code, .message = "no"}) : std::nullopt;
    };
  }
  void Allow() { Refuse("", -1); }
  Value End() {
    watches_.reset();
    store_.reset();
    return results::OutcomeOf(watched_);
  }

  EmbeddedWorld world_;
  std::unique_ptr<EmbeddedClient> connection_ = world_.cluster().Connect();
  results::Run watched_, stored_;
  std::optional<results::WatchFeed> watches_;
  std::optional<results::StoreFeed> store_;
};

TEST_F(Watching, GivesTheSameOutcomeAsTheStoreAndWritesNothing) {
  world_.Start({.packs = {"kubelet"}});
  Must(Begin());
  world_.Apply(Node("a"));
  for (int i = 0; i < 20; ++i) {
    world_.Apply(Pod(fmt::format("p{}", i), "a",
                     "metadata: {annotations: {kubelet.kstage.dev/exit-code: '1'}}"));
    world_.RunFor(1500ms);
    if (i % 7 == 0) connection_->EndWatches();
    world_.RunFor(1500ms);
  }
  const Value outcome = End();
  EXPECT_EQ(outcome, results::OutcomeOf(stored_));
  EXPECT_GT(outcome["pods"]["restarts"].integer(), 20);
  EXPECT_FALSE(outcome["warnings"].empty());
  EXPECT_EQ(connection_->writes(), 0);
}

TEST_F(Watching, SaysForHowLongItWasBlindAndCatchesUp) {
  for (const bool lists_again : {false, true}) {
    watched_ = {};
    Must(Begin());
    world_.RunFor(10s);
    Refuse("", 0);
    connection_->EndWatches(std::unexpected(ApiError{}));
    world_.Apply(Pod(lists_again ? "b" : "a", ""));
    if (lists_again) world_.cluster().Compact();
    world_.RunFor(20s);
    Allow();
    world_.RunFor(60s);
    const Value outcome = End();
    EXPECT_NEAR(outcome["recording"]["blindSeconds"].number(), 21.5, 1.5);
    EXPECT_EQ(outcome["pods"]["created"], 1);
  }
}

TEST_F(Watching, AKindThatIsForbiddenForAWhileIsNotTakenForDeleted) {
  for (const char* name : {"stays", "goes"}) world_.Apply(Node(name));
  Must(Begin());
  Refuse("Node", 403);
  connection_->EndWatches();
  world_.RunFor(100s);
  world_.Delete(kNode, "goes");
  Allow();
  world_.RunFor(100s);
  const Value outcome = End();
  EXPECT_EQ(watched_.nodes().size(), 2);
  EXPECT_NEAR(outcome["nodes"]["hours"].number() * 3600, 303.5, 4);
  EXPECT_NEAR(outcome["recording"]["blindSeconds"].number(), 103.5, 4);
}

TEST_F(Watching, NeedsPodsButGoesOnWithoutAWorkload) {
  Refuse("Pod", 403);
  EXPECT_EQ(Begin().error().message, "cannot list v1 Pod: no");
  Refuse("CronJob", 403);
  Must(Begin());
  world_.RunFor(1min);
  EXPECT_EQ(Json(ToJson(End()["recording"])),
            Yaml("{cut: false, blindSeconds: 0, unread: ['batch/v1 CronJob: no']}"));
}

}  // namespace
}  // namespace kstage::testing
