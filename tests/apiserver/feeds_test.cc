#include "apiserver/feeds.h"

#include <gtest/gtest.h>

#include "base/virtual_executor.h"
#include "support/recorded_outlet.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

// A watch of ConfigMaps on the virtual clock, whose client can stop reading.
class SlowWatcher : public ::testing::Test {
 protected:
  SlowWatcher() {
    const embedded::Kind& kind = *cluster_.store().Find(kConfigMap);
    const auto info = Must(apiserver::RequestInfo::Parse(
        "GET", "/api/v1/configmaps?watch=1&allowWatchBookmarks=true"));
    feed_ = WatchFeed(context_, {{kind.shared_resource},
                                 Must(apiserver::ListOptions::Of(info)),
                                 Must(apiserver::Presentation::For(info, {}, kind))})(outlet_);
    executor_.RunFor(1s);
  }

  void Change(int times) {
    const Value map =
        Yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}}");
    for (int i = 0; i < times; ++i)
      cluster_.store().Put(cluster_.store().TableOf("", "ConfigMap"), ObjectKey::Of(map), {map});
    executor_.RunFor(1s);
  }
  void Resume() {
    outlet_.is_congested = false;
    feed_->OnRoom();
    executor_.RunFor(1s);
  }

  VirtualExecutor executor_;
  EmbeddedCluster cluster_{executor_, {.served = true}};
  apiserver::Context context_{executor_, cluster_.store(), cluster_.server()};
  RecordedOutlet outlet_;
  std::unique_ptr<HttpFeed> feed_;
};

TEST_F(SlowWatcher, GetsEveryEventOnceItReadsAgain) {
  outlet_.is_congested = true;
  Change(1000);
  EXPECT_EQ(outlet_.body, "");
  Resume();
  EXPECT_EQ(std::ranges::count(outlet_.body, '\n'), 1000);
  executor_.RunFor(5min);
  EXPECT_FALSE(outlet_.aborted);
  EXPECT_EQ(std::ranges::count(outlet_.body, '\n'), 1005) << "a bookmark each minute";
}

TEST_F(SlowWatcher, IsCutOffIfItReadsNothingForAMinute) {
  outlet_.is_congested = true;
  Change(1);
  EXPECT_FALSE(outlet_.aborted);
  executor_.RunFor(1min);
  EXPECT_TRUE(outlet_.aborted);
}

TEST_F(SlowWatcher, IsToldToListAgainIfItFallsTooFarBehind) {
  outlet_.is_congested = true;
  Change(250'001);
  Resume();
  EXPECT_EQ(Json(outlet_.body)["object"]["code"], 410);
  EXPECT_TRUE(outlet_.ended);
}

}  // namespace
}  // namespace kstage::testing
