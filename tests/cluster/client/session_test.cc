#include "cluster/client/session.h"

#include <gtest/gtest.h>

#include <deque>

#include "base/virtual_executor.h"
#include "cluster/client/first_answer.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

// Refuses requests as its script says, and then answers them. It notes when each came.
class RefusingCluster final : public Cluster {
 public:
  explicit RefusingCluster(Executor& executor) : executor_(executor), start_(executor.Now()) {}

  void ListApiVersions(Reply<std::vector<std::string>> reply) override {
    Answer<std::vector<std::string>>(std::move(reply), {"v1"});
  }
  void Discover(const std::string&, Reply<std::vector<Resource>> reply) override {
    Answer<std::vector<Resource>>(std::move(reply), {{"v1", "Pod", "pods", true}});
  }
  void List(const Query&, int, const std::string&, Reply<Page> reply) override {
    Answer<Page>(std::move(reply), {});
  }
  std::unique_ptr<Watch> StartWatch(const Query&, const std::string&,
                                    std::move_only_function<void(const WatchEvent&)>,
                                    Reply<void>) override {
    return nullptr;
  }
  void Send(Request request, Reply<Value> reply) override {
    Answer<Value>(std::move(reply), request.body);
  }

  std::deque<ApiError> script;
  std::vector<int64_t> seconds;
  bool silent = false;

 private:
  template <typename T>
  void Answer(Reply<T> reply, T value) {
    ApiResult<T> answer = std::move(value);
    seconds.push_back((executor_.Now() - start_) / 1s);
    if (!script.empty()) {
      answer = std::unexpected(script.front());
      script.pop_front();
    }
    if (silent) return;
    executor_.Post([reply = std::move(reply), answer]() mutable { reply(answer); });
  }

  Executor& executor_;
  Time start_;
};

ApiError Busy(Duration delay) { return {.code = 429, .message = "busy", .retry_after = delay}; }

class SessionTest : public ::testing::Test {
 protected:
  using Seconds = std::vector<int64_t>;

  VirtualExecutor clock_;
  RefusingCluster cluster_{clock_};
  Session session_{clock_, cluster_};
};

TEST_F(SessionTest, WaitsAsLongAsTheServerAsks) {
  cluster_.script = {Busy(7s), {.code = 503, .retry_after = 100s}, Busy(100s)};
  EXPECT_TRUE(session_.List(kPod));
  EXPECT_EQ(cluster_.seconds, (Seconds{0, 7, 107, 207, 207}));
}

TEST_F(SessionTest, AsksAgainTenTimes) {
  cluster_.script.assign(20, Busy(1s));
  ApiResult<Value> answer;
  session_.Queue({}, [&](ApiResult<Value> given) { answer = std::move(given); });
  Must(session_.Drain());
  EXPECT_EQ(answer.error().message, "busy");
  EXPECT_EQ(cluster_.seconds.size(), 11);
}

TEST_F(SessionTest, GivesTheRefusalIfTheDelayIsBeyondItsPatience) {
  cluster_.script = {Busy(1h)};
  EXPECT_EQ(session_.Send({}).error().message, "busy");
  EXPECT_EQ(cluster_.seconds, Seconds{0});
}

TEST_F(SessionTest, RepeatsOtherPassingFailuresOnlyIfToldTo) {
  cluster_.script = {{.code = 500}, {.code = 500}, {.code = 409, .retry_after = 1s}};
  EXPECT_EQ(session_.Send({}).error().code, 500);
  Session insistent(clock_, cluster_, {.retries = Retries::kWhenTransient});
  EXPECT_EQ(insistent.Send({}).error().code, 409);
  EXPECT_EQ(cluster_.seconds.size(), 3);
}

TEST_F(SessionTest, GivesUpOnAServerThatNeverAnswers) {
  cluster_.silent = true;
  for (int i = 0; i < 100; ++i) session_.Queue({}, [](const auto&) { ADD_FAILURE(); });
  EXPECT_EQ(session_.Drain().error().message, "the API server does not answer");
  EXPECT_EQ(cluster_.seconds.size(), 32);
  cluster_.silent = false;
  EXPECT_EQ(session_.Send({.body = 1}).value(), 1);
}

TEST_F(SessionTest, InterruptionEndsTheWaitAndTheRetries) {
  bool interrupted = false;
  const auto check = [&]() -> Result<> {
    if (interrupted) return Fail("interrupted");
    return {};
  };
  Session session(clock_, cluster_, {.check = check});
  cluster_.script = {Busy(10s)};
  clock_.Schedule(clock_.Now() + 1s, [&] { interrupted = true; });
  EXPECT_EQ(session.Send({}).error().message, "interrupted");
  clock_.RunFor(1min);
  EXPECT_EQ(cluster_.seconds, Seconds{0});
}

TEST_F(SessionTest, FirstContactWaitsAsAskedWithinItsTime) {
  const auto connect = [&] {
    return AwaitServer(clock_, cluster_, "it", 15s, [] { return false; });
  };
  cluster_.script = {Busy(5s), {.code = 0}};
  EXPECT_TRUE(connect());
  cluster_.script = {Busy(20s)};
  EXPECT_EQ(connect().error().message, "busy");
  EXPECT_EQ(cluster_.seconds, (Seconds{0, 5, 6, 6}));
}

}  // namespace
}  // namespace kstage::testing
