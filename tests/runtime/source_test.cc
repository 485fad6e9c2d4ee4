// A collection that is fed over HTTP by a server which misbehaves as it is told.
#include <gtest/gtest.h>

#include "base/log.h"
#include "net/byte_stream.h"
#include "net/http_server.h"
#include "net/request_target.h"
#include "runtime/runtime.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

Value Served(const std::string& name, std::string_view version) {
  return ConfigMap(name, "metadata: {namespace: default}")
      .WithPath({"metadata", "uid"}, name)
      .WithPath({"metadata", "resourceVersion"}, version);
}

HttpResponse ListOf(const std::vector<Value>& items, std::string_view version,
                    std::string_view next = "") {
  return {.body = ToJson(Value::Object(
              {{"kind", "ConfigMapList"},
               {"metadata", Value::Object({{"resourceVersion", version}, {"continue", next}})},
               {"items", Value::Array(items)}}))};
}

Value StatusOf(int code) {
  return Value::Object({{"kind", "Status"}, {"code", code}, {"message", "as scripted"}});
}
HttpResponse Refused(int code) { return {.status = code, .body = ToJson(StatusOf(code))}; }

std::string EventLine(std::string_view type, const Value& object) {
  return ToJson(Value::Object({{"type", type}, {"object", object}})) + "\n";
}

class ScriptedServer : public ::testing::Test {
 protected:
  // Without an answer, a watch stays open.
  using WatchAnswer = std::optional<HttpResponse>;

  ScriptedServer() {
    SetLogSink([this](LogLevel, std::string_view line) { log += std::string(line) + "\n"; });
  }
  ~ScriptedServer() override { SetLogSink(nullptr); }

  void Open() {
    objects.emplace(runtime.cache().Open(kConfigMap),
                    Collection::Callbacks{.on_change = [this](auto&&, auto&&, const Value& after) {
                      removals += after.is_null() ? 1 : 0;
                    }});
  }
  bool Eventually(const std::function<bool()>& done) {
    return loop.RunUntil(done, loop.Now() + kPatience);
  }
  bool Watches() {
    return Eventually([&] { return stream_ != nullptr; });
  }
  bool Has(std::string_view name) { return !(*objects)->Find({"default", name}).is_null(); }
  void Send(std::string_view type, const Value& object) { stream_->Write(EventLine(type, object)); }
  void EndWatch() {
    stream_ = nullptr;
    end_();
  }
  void Listen(uint16_t port) {
    server = Must(HttpServer::Listen(loop, {fmt::format("127.0.0.1:{}", port)},
                                     std::bind_front(&ScriptedServer::Answer, this)));
  }
  ClientConfig Start() {
    Listen(0);
    return {.server = Must(Url::Parse(fmt::format("http://127.0.0.1:{}", server->port())))};
  }

  std::function<HttpResponse(const RequestTarget&)> on_list = [](auto&&) {
    return ListOf({Served("a", "1")}, "1");
  };
  std::function<WatchAnswer(std::string_view version)> on_watch = [](auto) {
    return WatchAnswer();
  };
  // These many requests of any sort are forbidden first.
  int forbidden = 0;
  int lists = 0;
  int watches = 0;
  int removals = 0;
  std::string log;

  EventLoop loop;
  std::unique_ptr<HttpServer> server;
  RemoteCluster cluster{loop, Start()};
  Metrics metrics;
  // A test that ends up polling runs out of patience.
  Runtime runtime{loop, cluster, metrics, {.poll_interval = 1h}};
  std::optional<Collection::Listener> objects;

 private:
  HttpReply Answer(const HttpRequest& request) {
    if (forbidden > 0) {
      --forbidden;
      return Refused(403);
    }
    if (request.path() == "/api/v1") {
      return HttpResponse{.body = ToJson(Yaml(R"({kind: APIResourceList, resources: [
          {name: configmaps, kind: ConfigMap, namespaced: true, verbs: [list, watch]}]})"))};
    }
    const RequestTarget target = Must(RequestTarget::Parse(request.target));
    const bool is_watch = !target.First("watch").empty();
    ++(is_watch ? watches : lists);
    if (!is_watch) return on_list(target);
    if (WatchAnswer answer = on_watch(target.First("resourceVersion"))) return *answer;
    return HttpSession::Start([this](ByteStream& stream, std::function<void()> done) {
      stream.Listen([] {});
      stream.Write(FormatHead(200, {{"connection", "close"}}));
      stream_ = &stream;
      end_ = std::move(done);
      return std::make_unique<HttpSession>();
    });
  }

  ByteStream* stream_ = nullptr;
  std::function<void()> end_;
};

TEST_F(ScriptedServer, BriefRefusalsNeitherEmptyTheCacheNorStartPolling) {
  Open();
  ASSERT_TRUE(Watches());
  for (const int refusals : {1, 3}) {
    forbidden = refusals;
    EndWatch();
    ASSERT_TRUE(Watches());
    Send("ADDED", Served("a", "1"));
  }
  Send("ADDED", Served("b", "2"));
  EXPECT_TRUE(Eventually([&] { return Has("b"); }));
  EXPECT_EQ(removals, 0);
  EXPECT_FALSE(log.contains("polled")) << log;
}

TEST_F(ScriptedServer, AKindThatMayOnlyBeListedIsPolled) {
  on_watch = [](auto) { return Refused(403); };
  Open();
  EXPECT_TRUE(Eventually([&] { return log.contains("so it is polled"); }));
  EXPECT_TRUE(Has("a"));
}

TEST_F(ScriptedServer, ARefusalRightAfterAnOutageIsWorthARetry) {
  const auto get = [&] {
    return Await<ApiResult<std::vector<Resource>>>(
        loop, [&](const auto& reply) { cluster.Discover("v1", reply); });
  };
  forbidden = 2;
  EXPECT_FALSE(get().error().transient());
  const uint16_t port = server->port();
  server.reset();
  EXPECT_EQ(get().error().code, 0);
  Listen(port);
  EXPECT_TRUE(get().error().transient());
  EXPECT_TRUE(get());
}

TEST_F(ScriptedServer, AListWhoseTokenExpiresIsAskedForInOnePiece) {
  on_list = [](const RequestTarget& target) {
    if (!target.First("continue").empty()) return Refused(410);
    if (!target.First("limit").empty()) return ListOf({Served("gone", "1")}, "1", "more");
    return ListOf({Served("a", "2"), Served("b", "3")}, "3");
  };
  Open();
  ASSERT_TRUE(Watches());
  EXPECT_TRUE(Has("a") && Has("b") && !Has("gone"));
  EXPECT_EQ(lists, 3);
}

TEST_F(ScriptedServer, AVersionFromWhichNoWatchWorksIsLeftBehind) {
  const std::vector<HttpResponse> failures{{.body = EventLine("ERROR", StatusOf(500))},
                                           {.body = EventLine("ERROR", Value::Object())},
                                           Refused(500),
                                           {.body = "not an event\n"},
                                           {.body = ""}};
  for (const HttpResponse& failure : failures) {
    lists = 0;
    on_list = [&](auto&&) { return ListOf({}, std::to_string(lists)); };
    on_watch = [&](std::string_view version) { return version == "1" ? failure : WatchAnswer(); };
    Open();
    ASSERT_TRUE(Watches()) << failure.body;
    EXPECT_EQ(lists, 2) << failure.body;
    objects.reset();
    EndWatch();
  }
}

TEST_F(ScriptedServer, AWatchThatIsToldToWaitIsResumed) {
  on_watch = [&](auto) { return watches < 3 ? Refused(429) : WatchAnswer(); };
  Open();
  ASSERT_TRUE(Watches());
  EXPECT_EQ(lists, 1);
}

TEST_F(ScriptedServer, VersionsThatAreNotNumbersHaveNoOrder) {
  on_list = [](auto&&) { return ListOf({Served("a", "9f3")}, "9f3"); };
  Open();
  ASSERT_TRUE(Watches());
  for (const char* version : {"1c0", "800", "200", "99999999999999999999999", "7"}) {
    Send("MODIFIED", Served("a", version));
    ASSERT_TRUE(Eventually([&] {
      return (*objects)->Find({"default", "a"}) == Served("a", version);
    })) << version;
  }
  Send("DELETED", Served("a", "0ab"));
  EXPECT_TRUE(Eventually([&] { return !Has("a"); }));
}

TEST_F(ScriptedServer, AListWithoutItemsIsEmpty) {
  on_list = [](auto&&) {
    return HttpResponse{.body = R"({"kind":"ConfigMapList","metadata":{"resourceVersion":"1"}})"};
  };
  Open();
  ASSERT_TRUE(Watches());
  EXPECT_TRUE((*objects)->synced());
}

TEST_F(ScriptedServer, AnEventOfAnotherKindIsSkipped) {
  Open();
  ASSERT_TRUE(Watches());
  Send("ADDED", Served("stray", "2").With("kind", "Table"));
  Send("ADDED", Served("b", "3"));
  ASSERT_TRUE(Eventually([&] { return Has("b"); }));
  EXPECT_FALSE(Has("stray"));
}

}  // namespace
}  // namespace kstage::testing
