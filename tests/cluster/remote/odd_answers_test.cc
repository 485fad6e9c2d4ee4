#include <gtest/gtest.h>

#include "cluster/remote/blocking_client.h"
#include "net/http_server.h"

namespace kstage::testing {
namespace {

constexpr std::string_view kTwoEvents = R"({"type":"ADDED","object":{"metadata":{"name":"a"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"7"}}}
)";

// Answers that a healthy API server does not give on demand, from a server that always gives one.
class OddAnswersTest : public ::testing::Test {
 protected:
  std::unique_ptr<WatchRecord> WatchToTheEnd(std::string body) {
    answer_.body = std::move(body);
    auto record = client_->Record(query_, "1");
    loop_.RunUntil([&] { return record->end.has_value(); }, loop_.Now() + kPatience);
    return record;
  }

  EventLoop loop_;
  HttpResponse answer_;
  std::string target_;
  std::unique_ptr<HttpServer> server_ =
      Must(HttpServer::Listen(loop_, {"127.0.0.1:0"}, [this](const HttpRequest& request) {
        target_ = request.target;
        return answer_;
      }));
  std::string url_ = fmt::format("http://127.0.0.1:{}", server_->port());
  std::optional<BlockingClient> client_{std::in_place, loop_,
                                        ClientConfig{.server = Must(Url::Parse(url_))}};
  Query query_{ConfigMaps(), "default"};
};

TEST_F(OddAnswersTest, GatewayErrorNamesTheServerAndKeepsItsDelay) {
  answer_ = {503, {{"retry-after", "7"}}, "try later\n"};
  const ApiError error = client_->List(query_).error();
  EXPECT_EQ(error.message, url_ + " answered with status 503: try later");
  EXPECT_EQ(error.retry_after, 7s);
  EXPECT_TRUE(error.transient());
}

TEST_F(OddAnswersTest, SuccessOfAnotherProgramIsNotAnEmptyList) {
  for (const char* body : {"<html>", "{}", R"({"kind":"Status"})"}) {
    answer_.body = body;
    EXPECT_TRUE(client_->List(query_).error().message.starts_with(url_ + " does not answer like"));
    EXPECT_FALSE(client_->Discover("apps/v1")) << body;
  }
}

TEST_F(OddAnswersTest, MissingCoreGroupIsAnError) {
  answer_.status = 404;
  EXPECT_EQ(client_->Discover("v1").error().code, 404);
}

TEST_F(OddAnswersTest, WatchAsksForBookmarksAndEndsWellWhenTheServerClosesIt) {
  const auto record = WatchToTheEnd(std::string(kTwoEvents));
  EXPECT_TRUE(target_.contains("allowWatchBookmarks=true")) << target_;
  ASSERT_EQ(record->events.size(), 2U);
  EXPECT_EQ(record->events[1].type, WatchEvent::Type::kBookmark);
  EXPECT_TRUE(record->end.value());
}

TEST_F(OddAnswersTest, NothingFollowsAnErrorEvent) {
  const auto record = WatchToTheEnd(R"({"type":"ERROR","object":{"code":410,"reason":"Expired"}})"
                                    "\n" +
                                    std::string(kTwoEvents));
  EXPECT_EQ(record->end.value().error().code, 410);
  EXPECT_TRUE(record->events.empty());
}

TEST_F(OddAnswersTest, BrokenEventEndsTheWatchWithAnError) {
  for (const char* rest : {"{\"type\":", "nonsense\n"}) {
    const auto record = WatchToTheEnd(std::string(kTwoEvents) + rest);
    EXPECT_EQ(record->Changes(), "+a");
    EXPECT_TRUE(record->end.value().error().transient());
  }
}

TEST_F(OddAnswersTest, CallbackMayDestroyItsWatchOrTheCluster) {
  answer_.body = kTwoEvents;
  for (const bool whole_cluster : {false, true}) {
    int calls = 0;
    std::unique_ptr<Watch> watch = client_->cluster.StartWatch(
        query_, "1",
        [&](const WatchEvent&) {
          whole_cluster ? client_.reset() : watch.reset();
          ++calls;
        },
        [&](const ApiResult<void>&) { ++calls; });
    ASSERT_TRUE(loop_.RunUntil([&] { return calls > 0; }, loop_.Now() + kPatience));
    // A further round trip gives any stray callback its chance.
    BlockingClient(loop_, {.server = Must(Url::Parse(url_))}).WhoAmI();
    EXPECT_EQ(calls, 1);
  }
}

TEST_F(OddAnswersTest, RefusedNameIsNotAnsweredInsideTheCall) {
  bool answered = false;
  client_->cluster.Send({.resource = ConfigMaps(), .ns = "default", .name = ".."},
                        [&](const ApiResult<Value>&) { answered = true; });
  EXPECT_FALSE(answered);
  EXPECT_TRUE(loop_.RunUntil([&] { return answered; }, loop_.Now() + kPatience));
  EXPECT_EQ(target_, "");
}

}  // namespace
}  // namespace kstage::testing
