// What each fault does to a request, before a scripted server and on virtual time.
#include "gateway/injector.h"

#include <gtest/gtest.h>

#include "apiserver/encoder.h"
#include "base/virtual_executor.h"
#include "support/recorded_outlet.h"
#include "support/values.h"

namespace kstage::gateway {
namespace {

using apiserver::Encoding;
using testing::RecordedOutlet;

class Injecting : public ::testing::Test {
 protected:
  void Plan(std::vector<Fault> faults) {
    injector_.emplace(
        clock_, std::move(faults),
        [this](const ServerRequest& request) {
          asked_.push_back(fmt::format("{} {} {}", request.method, request.path(), request.body));
          return HttpFeed::Start([this](HttpOutlet& outlet) {
            server_ = &outlet;
            return std::make_unique<HttpFeed>();
          });
        },
        Hooks{.on_written = [this](const Call& call, int,
                                   const Value&) { written_.push_back(call.at.name); },
              .on_fault = [this](const Fault&) { ++struck_; }});
  }

  void Send(const std::string& method, const std::string& target, const std::string& body = "") {
    feed_.reset();
    client_ = {};
    HttpReply reply = injector_->Serve({{method, "/api/v1/namespaces/a/" + target, {}, body}}, "");
    if (auto* start = std::get_if<HttpFeed::Start>(&reply)) {
      feed_ = (*start)(client_);
    } else {
      client_.Respond(std::get<HttpResponse>(reply));
    }
  }

  void Answer(int status, const std::string& body = "{}") {
    server_->Respond(HttpResponse::Text(status, body, "application/json"));
    clock_.RunFor(1ms);
  }

  static std::string Event(const std::string& name, Encoding encoding) {
    std::string bytes;
    const Value pod = testing::Yaml(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{namespace: a, name: {}}}}}", name));
    apiserver::Encoder().AppendEvent("MODIFIED", pod, encoding, bytes);
    return bytes;
  }

  // The events come a byte at a time.
  void Watch(Encoding encoding, const std::vector<std::string>& names) {
    Send("GET", "pods?watch=true");
    server_->Begin(200, {{"content-type", std::string(MediaType(encoding))}});
    for (const std::string& name : names) {
      for (const char byte : Event(name, encoding)) server_->Write({&byte, 1});
    }
  }

  VirtualExecutor clock_;
  std::vector<std::string> asked_;
  std::vector<std::string> written_;
  int struck_ = 0;
  HttpOutlet* server_ = nullptr;
  RecordedOutlet client_;
  std::optional<Injector> injector_;
  std::unique_ptr<HttpFeed> feed_;
};

TEST_F(Injecting, AnErrorAndACrashBeforeNeverReachTheServer) {
  Plan({{{"", "delete", "pods", "a/x", 1}, Effect::kTooManyRequests},
        {{"", "delete", "pods", "a/x", 2}, Effect::kCrashBefore}});
  Send("DELETE", "pods/x");
  EXPECT_EQ(client_.status, 429);
  Send("DELETE", "pods/x");
  EXPECT_TRUE(client_.aborted);
  EXPECT_TRUE(asked_.empty());
  Send("DELETE", "pods/x");
  EXPECT_EQ(asked_.size(), 1);
  EXPECT_EQ(struck_, 2);
}

TEST_F(Injecting, OnlyTheReplyToAWriteThatLandedIsLost) {
  Plan({{{"", "create", "pods", "a/x-*", 1}, Effect::kLostReply},
        {{"", "create", "pods", "a/x-*", 2}, Effect::kLostReply}});
  Send("POST", "pods", R"({"metadata": {"generateName": "x-"}})");
  Answer(422);
  EXPECT_EQ(client_.status, 422);
  EXPECT_EQ(struck_, 0);
  Send("POST", "pods", R"({"metadata": {"generateName": "x-"}})");
  Answer(201, R"({"metadata": {"generateName": "x-", "name": "x-7k2f9"}})");
  EXPECT_TRUE(client_.aborted);
  EXPECT_EQ(client_.body, "");
  Send("DELETE", "pods/x-7k2f9");
  Answer(200);
  EXPECT_EQ(written_, (std::vector<std::string>{"a/x-*", "a/x-*"}));
}

TEST_F(Injecting, AConflictIsARealChangeOfTheObjectAndNeedsAVersion) {
  Plan({{{"", "update", "pods/status", "a/x", 1}, Effect::kConflict},
        {{"", "update", "pods/status", "a/x", 2}, Effect::kConflict}});
  Send("PUT", "pods/x/status", "{}");
  Answer(200);
  EXPECT_EQ(std::exchange(asked_, {}).size(), 1);
  Send("PUT", "pods/x/status", R"({"metadata":{"resourceVersion":"4"}})");
  for (const int status : {200, 200, 409}) Answer(status);
  EXPECT_EQ(
      asked_,
      (std::vector<std::string>{
          R"(PATCH /api/v1/namespaces/a/pods/x {"metadata":{"labels":{"gateway.kstage.dev/touched":"true"}}})",
          R"(PATCH /api/v1/namespaces/a/pods/x {"metadata":{"labels":{"gateway.kstage.dev/touched":null}}})",
          R"(PUT /api/v1/namespaces/a/pods/x/status {"metadata":{"resourceVersion":"4"}})"}));
  EXPECT_EQ(client_.status, 409);
  EXPECT_EQ(struck_, 1);
}

TEST_F(Injecting, RequestsAndRepliesWait) {
  Plan({{{"", "get", "pods", "a/x", 1}, Effect::kLateRequest, 1s},
        {{"", "get", "pods", "a/x", 2}, Effect::kLateReply, 1s}});
  Send("GET", "pods/x");
  clock_.RunFor(999ms);
  EXPECT_TRUE(asked_.empty());
  clock_.RunFor(2ms);
  Answer(200);
  EXPECT_TRUE(client_.ended);
  Send("GET", "pods/x");
  Answer(200, "[1]");
  EXPECT_FALSE(client_.ended);
  clock_.RunFor(1s);
  EXPECT_EQ(client_.body, "[1]");
}

TEST_F(Injecting, AWatchFallsBehindAtAnEventAndLosesNone) {
  for (const Encoding encoding : {Encoding::kJson, Encoding::kProtobuf}) {
    feed_.reset();
    Plan({{{"", "event", "pods", "a/two", 1}, Effect::kLateEvents, 2s}});
    Watch(encoding, {"one", "two", "three"});
    server_->End();
    EXPECT_EQ(client_.body, Event("one", encoding));
    EXPECT_FALSE(client_.ended);
    clock_.RunFor(2001ms);
    EXPECT_EQ(client_.body,
              Event("one", encoding) + Event("two", encoding) + Event("three", encoding));
    EXPECT_TRUE(client_.ended);
  }
}

TEST_F(Injecting, AWatchEndsOrExpiresBetweenTwoEvents) {
  for (const Encoding encoding : {Encoding::kJson, Encoding::kProtobuf}) {
    feed_.reset();
    Plan({{{"", "event", "pods", "a/two", 1}, Effect::kWatchEnds, 1s},
          {{"", "event", "pods", "a/two", 2}, Effect::kWatchExpires, 1s}});
    for (const bool expires : {false, true}) {
      Watch(encoding, {"one", "two", "three"});
      clock_.RunFor(1001ms);
      EXPECT_TRUE(client_.ended && !client_.aborted);
      ASSERT_TRUE(client_.body.starts_with(Event("one", encoding)));
      const std::string rest = client_.body.substr(Event("one", encoding).size());
      EXPECT_EQ(rest.empty(), !expires);
      EXPECT_EQ(rest.contains("ERROR") && rest.contains("Expired") && !rest.contains("three"),
                expires);
    }
  }
}

TEST_F(Injecting, AWriteIsNotedAlthoughItsClientHasGone) {
  Plan({});
  Send("POST", "pods", R"({"metadata": {"name": "x"}})");
  feed_.reset();
  EXPECT_TRUE(injector_->busy());
  Answer(201);
  EXPECT_EQ(written_, std::vector<std::string>{"a/x"});
  EXPECT_FALSE(injector_->busy());
}

}  // namespace
}  // namespace kstage::gateway
