#include "runtime/election.h"

#include <gtest/gtest.h>

#include "world/world.h"

namespace kstage::testing {
namespace {

struct Candidate {
  Candidate(EmbeddedWorld& w, const std::string& identity)
      : connection(w.cluster().Connect(Lagging())),
        runtime(w.executor(), *connection, metrics, {}),
        election(runtime, {"default", "job"}, identity,
                 [this] { heard += election.leading() ? "+" : "-"; }) {
    w.RunFor(3s);
  }
  void CutOff() const {
    connection->faults().on_call = [](const ApiCall&) { return ApiError{.message = "cut off"}; };
  }

  std::string heard;
  Metrics metrics;
  std::unique_ptr<EmbeddedClient> connection;
  Runtime runtime;
  Election election;
};

TEST(Election, TheFirstCandidateLeadsForAsLongAsItRenews) {
  EmbeddedWorld w;
  const Candidate a(w, "a");
  const Candidate b(w, "b");
  w.RunFor(10min);
  EXPECT_EQ(a.heard, "+");
  EXPECT_EQ(b.heard, "");
  EXPECT_EQ(LeaseView(w.Get(kLease, "job")).holder(), "a");
}

TEST(Election, ALeaderThatIsCutOffStepsDownWellBeforeItsSuccessorStarts) {
  EmbeddedWorld w;
  const Candidate a(w, "a");
  const Candidate b(w, "b");
  a.CutOff();
  const Time deadline = w.executor().Now() + 20s;
  ASSERT_TRUE(w.executor().RunUntil([&] { return a.heard == "+-"; }, deadline));
  w.RunFor(2s);
  EXPECT_FALSE(b.election.leading());
  EXPECT_TRUE(w.executor().RunUntil([&] { return b.heard == "+"; }, deadline));
}

TEST(Election, ALeaderThatResignsHandsOverAtOnce) {
  EmbeddedWorld w;
  Candidate a(w, "a");
  const Candidate b(w, "b");
  a.runtime.StopReconciling();
  ASSERT_TRUE(w.executor().RunUntil([&] { return a.runtime.idle(); }, w.executor().Now() + 2s));
  a.election.Resign();
  w.RunFor(3s);
  EXPECT_TRUE(b.election.leading());
  EXPECT_FALSE(a.election.leading());
}

TEST(Election, TwoNeverLeadAtOnceUnderFaults) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    EmbeddedWorld w({}, seed);
    const std::array<Candidate, 3> all{{{w, "a"}, {w, "b"}, {w, "c"}}};
    for (const Candidate& candidate : all) {
      candidate.connection->faults().error_rate = 0.7;
      candidate.connection->faults().lost_reply_rate = 0.3;
    }
    const auto two_lead = [&] {
      return std::ranges::count_if(all, [](auto& one) { return one.election.leading(); }) > 1;
    };
    EXPECT_FALSE(w.executor().RunUntil(two_lead, w.executor().Now() + 30min)) << seed;
    EXPECT_GT(LeaseView(w.Get(kLease, "job")).transitions(), 2) << seed;
  }
}

}  // namespace
}  // namespace kstage::testing
