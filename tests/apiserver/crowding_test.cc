#include "apiserver/crowding.h"

#include <gtest/gtest.h>

namespace kstage::apiserver {
namespace {

TEST(Crowding, RequestsGatherOnlyWhileSeveralUsersAreBusy) {
  Crowding crowding;
  Time now{1h};
  // The pause after the last of a second's requests.
  const auto pause_after = [&](std::string_view odd, std::string_view even) {
    Duration pause{};
    for (int i = 0; i < 1000; ++i) pause = crowding.PauseAfter(i % 2 == 0 ? even : odd, now += 1ms);
    return pause;
  };
  EXPECT_EQ(pause_after("test", "test"), 0s);
  EXPECT_GT(pause_after("scheduler", "controllers"), 0s);
  EXPECT_EQ(pause_after("test", "test"), 0s);
  EXPECT_GT(pause_after("scheduler", "controllers"), 0s);
  EXPECT_EQ(crowding.PauseAfter("test", now + 1s), 0s);
}

}  // namespace
}  // namespace kstage::apiserver
