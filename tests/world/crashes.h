#pragma once

#include <functional>
#include <limits>

#include "world/world.h"

namespace kstage::testing {

// Where an engine crashes, to be started again at once.
struct Crash {
  // Lies in wait for the engine that is running.
  void Arm(EmbeddedWorld& world, const EngineSetup& setup) {
    world.connection().CutOffAtWrite(write, cut, [this, &world, setup] {
      happened = true;
      world.Start(setup);
    });
  }

  int64_t write = std::numeric_limits<int32_t>::max();
  EmbeddedClient::Cut cut = EmbeddedClient::Cut::kAfterItLands;
  bool happened = false;
};

// Plays a story with a crash before, and then after, each of its writes, and expects the outcome
// that it has without one.
inline void ExpectCrashesToChangeNothing(const std::function<Value(Crash&)>& story,
                                         int64_t more_writes_than) {
  using enum EmbeddedClient::Cut;
  Crash crash;
  const Value wanted = story(crash);
  for (const auto cut : {kBeforeItLands, kAfterItLands}) {
    int64_t write = 0;
    do {
      crash = {.write = ++write, .cut = cut};
      SCOPED_TRACE(fmt::format("with a crash at write {}", write));
      ASSERT_EQ(story(crash), wanted);
    } while (crash.happened);
    EXPECT_GT(write, more_writes_than);
  }
}

}  // namespace kstage::testing
