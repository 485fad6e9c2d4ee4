#include "net/event_loop.h"

#include <gtest/gtest.h>

#include <csignal>
#include <future>

#include "real/real_cluster.h"

namespace kstage::testing {
namespace {

TEST(EventLoop, TimersRunInOrderUnlessCancelled) {
  EventLoop loop;
  std::string order;
  const Time soon = loop.Now() + 5ms;
  loop.Schedule(soon + 1ms, [&] { order += "c"; });
  loop.Schedule(soon, [&] { order += "a"; });
  loop.Cancel(loop.Schedule(soon, [&] { order += "x"; }));
  loop.Schedule(soon, [&] { order += "b"; });
  ASSERT_TRUE(loop.RunUntil([&] { return order.ends_with('c'); }, soon + kPatience));
  EXPECT_EQ(order, "abc");
  EXPECT_GE(loop.Now(), soon + 1ms);
  EXPECT_FALSE(loop.RunUntil([] { return false; }, loop.Now() + 1ms));
}

TEST(EventLoop, AStepOfTheClockShowsInTheTimeButMovesNoTimer) {
  Duration set{};
  EventLoop loop([&] { return std::chrono::system_clock::now() + set; });
  for (const Duration step : {Duration(-24h), Duration(72h)}) {
    std::string fired;
    Timer soon(loop);
    Timer late(loop);
    soon.After(20ms, [&] { fired += "soon"; });
    late.After(1h, [&] { fired += "late"; });
    const Time deadline = loop.Now() + kPatience;
    set += step;
    ASSERT_TRUE(loop.RunUntil([&] { return !fired.empty(); }, deadline));
    EXPECT_EQ(fired, "soon");
    EXPECT_LT(std::chrono::abs(loop.Now() - set - std::chrono::system_clock::now()), kPatience);
  }
}

TEST(EventLoop, EndOfTurnComesAfterTasksThatTasksPost) {
  EventLoop loop;
  std::string order;
  loop.AtEndOfTurn([&] { order += "end"; });
  loop.Post([&] { loop.Post([&] { order += "inner "; }); });
  loop.RunFor(0s);
  EXPECT_EQ(order, "inner end");
}

TEST(EventLoop, UrgentTasksNeitherWaitBehindOthersNorStarveThem) {
  EventLoop loop;
  int done = 0;
  std::optional<int> done_before_urgent;
  for (int i = 0; i < 10'000; ++i) loop.Post([&] { ++done; });
  std::function<void()> urgent = [&] {
    done_before_urgent = done_before_urgent.value_or(done);
    loop.PostUrgent(urgent);
  };
  loop.PostUrgent(urgent);
  EXPECT_TRUE(loop.RunUntil([&] { return done == 10'000; }, loop.Now() + kPatience));
  EXPECT_EQ(done_before_urgent, 0);
}

TEST(EventLoop, EndlessTasksDoNotStarveSignals) {
  EventLoop loop;
  const std::function<void()> again = [&] { loop.Post(again); };
  again();
  int signals = 0;
  loop.OnSignal(SIGUSR1, [&] { ++signals; });
  for (int sent = 1; sent <= 2; ++sent) {
    std::raise(SIGPIPE);
    std::raise(SIGUSR1);
    ASSERT_TRUE(loop.RunUntil([&] { return signals == sent; }, loop.Now() + kPatience));
  }
}

TEST(EventLoop, TasksRunWhileWorkBlocks) {
  EventLoop loop;
  std::promise<std::string> promise;
  loop.Post([&] { promise.set_value("from a task"); });
  const auto result = Await<Result<std::string>>(loop, [&](const auto& done) {
    loop.RunBlocking([future = promise.get_future()]() mutable { return future.get(); }, done);
  });
  EXPECT_EQ(result, "from a task");
}

TEST(EventLoop, DestructionDoesNotWaitForBlockedWork) {
  std::promise<std::string> promise;
  const auto held = std::make_shared<int>();
  EventLoop().RunBlocking([future = promise.get_future()]() mutable { return future.get(); },
                          [held](const Result<std::string>&) { ADD_FAILURE(); });
  EXPECT_EQ(held.use_count(), 1);
  promise.set_value("too late");
}

}  // namespace
}  // namespace kstage::testing
