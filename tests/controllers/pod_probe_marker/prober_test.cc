#include "controllers/pod_probe_marker/prober.h"

#include <gtest/gtest.h>

#include <deque>

#include "base/virtual_executor.h"
#include "controllers/pod_probe_marker/cri_messages.h"
#include "controllers/pod_probe_marker/real_site.h"
#include "net/http_server.h"
#include "net/tcp.h"
#include "real/real_cluster.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

using probes::Container;
using probes::Outcome;
using probes::ProbeSite;
using namespace std::string_literals;

// A prober whose container runs, and whose rounds are answered by the test.
class ByHand : public ::testing::Test {
 protected:
  struct Site final : ProbeSite {
    explicit Site(std::deque<Done<Outcome>>& asked) : asked(asked) {}
    void FindContainer(Done<std::optional<Container>> done) override { done(Container{"c", true}); }
    void Run(const Value&, const Container&, const std::string&, Duration,
             Done<Outcome> done) override {
      asked.push_back(done);
    }
    std::deque<Done<Outcome>>& asked;
  };

  void Answer(Result<Outcome> outcome) {
    ASSERT_TRUE(clock.RunUntil([&] { return !asked.empty(); }, clock.Now() + 1min));
    std::exchange(asked, {}).front()(std::move(outcome));
  }
  std::string_view state() const { return prober.state()["state"].str(); }

  VirtualExecutor clock;
  std::deque<ProbeSite::Done<Outcome>> asked;
  probes::Prober prober{clock, {.name = "m#p"}, std::make_unique<Site>(asked), {}, 0s, [](auto) {}};
};

TEST_F(ByHand, ARuntimeErrorLeavesTheStateAndTheCount) {
  prober.Configure(Yaml("{exec: {command: [x]}, failureThreshold: 2}"), "");
  Answer(Outcome{true});
  Answer(Outcome{false});
  Answer(Fail("unreachable"));
  EXPECT_EQ(state(), "Succeeded");
  Answer(Outcome{false});
  EXPECT_EQ(state(), "Failed");
}

TEST_F(ByHand, AChangedHandlerVoidsTheRoundUnderWay) {
  prober.Configure(Yaml("exec: {command: [x]}"), "");
  Answer(Outcome{true});
  clock.RunFor(1s);
  prober.Configure(Yaml("exec: {command: [z]}"), "");
  Answer(Outcome{true});
  EXPECT_EQ(state(), "Unknown");
  Answer(Outcome{true});
  EXPECT_EQ(state(), "Succeeded");
}

TEST_F(ByHand, AMessageIsCutAtACharacterAndIsUtf8) {
  prober.Configure(Yaml("exec: {command: [x]}"), "");
  Answer(Outcome{true, std::string(1023, 'a') + "é and more"});
  EXPECT_EQ(prober.state()["message"], std::string(1023, 'a'));
  Answer(Outcome{true, "a\xff"});
  EXPECT_EQ(prober.state()["message"], "a\uFFFD");
}

TEST_F(ByHand, NothingIsDialledButThePodsAddress) {
  for (const auto& [probe, ip] : {std::pair{"tcpSocket: {port: 80}", ""},
                                  {"tcpSocket: {port: 80}", "localhost"},
                                  {"httpGet: {port: 80, host: localhost}", "127.0.0.1"},
                                  {"httpGet: {port: web}", "127.0.0.1"}}) {
    prober.Configure(Yaml(probe), ip);
    clock.RunFor(10s);
    EXPECT_TRUE(asked.empty()) << probe;
  }
}

// A server on loopback plays the pod.
class OverTheNetwork : public ::testing::Test {
 protected:
  Value Probe(std::string_view handler, uint16_t port, std::string_view more = "{}") {
    return Value::Object({{handler, Yaml(more).With("port", port)}});
  }
  Outcome Run(const Value& probe, Duration timeout = kPatience) {
    const auto site = sites({});
    return Must(Await<Result<Outcome>>(
        loop, [&](const auto& done) { site->Run(probe, {}, "127.0.0.1", timeout, done); }));
  }
  Outcome Get(std::string_view more = "{}") { return Run(Probe("httpGet", pod->port(), more)); }
  static HttpResponse Redirect(const std::string& to) { return {302, {{"location", to}}}; }

  EventLoop loop;
  ScratchFolder folder;
  probes::ProbeSites sites = Must(probes::RealSites(loop, folder.path() / "absent.sock"));
  std::deque<HttpResponse> answers;
  std::vector<HttpRequest> requests;
  HttpServer::Handler handler = [this](const HttpRequest& request) {
    requests.push_back(request);
    const HttpResponse answer = answers.front();
    if (answers.size() > 1) answers.pop_front();
    return answer;
  };
  std::unique_ptr<HttpServer> pod =
      Must(HttpServer::Listen(loop, {.address = "127.0.0.1:0"}, handler));
};

TEST_F(OverTheNetwork, Scenario10ARedirectElsewherePassesAndIsNotFollowed) {
  answers = {HttpResponse::Text(200, "fine"), HttpResponse::Text(500, "no"),
             Redirect(fmt::format("http://localhost:{}/elsewhere", pod->port()))};
  const Outcome first = Get(), second = Get(), third = Get();
  EXPECT_TRUE(first.succeeded && !second.succeeded && third.succeeded);
  EXPECT_EQ(first.message, "fine");
  EXPECT_EQ(second.message, "HTTP status 500");
  ASSERT_EQ(requests.size(), 3);
  for (const HttpRequest& request : requests) {
    EXPECT_EQ(request.method + " " + request.target, "GET /");
    EXPECT_EQ(FindHeader(request.headers, "user-agent"), "kube-probe");
    EXPECT_EQ(FindHeader(request.headers, "accept"), "*/*");
  }
}

TEST_F(OverTheNetwork, RedirectsToThePodAreFollowedTenTimes) {
  answers = {Redirect("b?x"), Redirect(fmt::format("http://127.0.0.1:{}/c", pod->port())),
             HttpResponse::Text(404, "")};
  EXPECT_EQ(Get("path: dir/a b").message, "HTTP status 404");
  ASSERT_EQ(requests.size(), 3);
  EXPECT_EQ(requests[0].target + " " + requests[1].target + " " + requests[2].target,
            "/dir/a%20b /dir/b?x /c");
  answers = {Redirect("/again")};
  EXPECT_FALSE(Get().succeeded);
  EXPECT_EQ(requests.size(), 3 + 11);
}

TEST_F(OverTheNetwork, HeadersOverrideTheDefaults) {
  answers = {HttpResponse::Text(204, "")};
  EXPECT_TRUE(Get("httpHeaders: [{name: Host, value: game}, {name: Accept, value: ''}, {name: "
                  "User-Agent, value: me}]")
                  .succeeded);
  EXPECT_EQ(requests.at(0).headers, (HttpHeaders{{"host", "game"}, {"user-agent", "me"}}));
  EXPECT_FALSE(Get(R"(httpHeaders: [{name: Host, value: "a\r\nx: y"}])").succeeded);
  EXPECT_EQ(requests.size(), 1);
}

TEST_F(OverTheNetwork, AnyCertificateWillDo) {
  const TlsIdentity identity =
      Must(Must(CertificateAuthority::Create("nobody")).IssueServer({"other"}));
  pod = Must(HttpServer::Listen(
      loop,
      {"127.0.0.1:0", folder.Write("crt", identity.certificate), folder.Write("key", identity.key)},
      handler));
  answers = {HttpResponse::Text(200, "secure")};
  EXPECT_EQ(Get("scheme: HTTPS").message, "secure");
}

TEST_F(OverTheNetwork, AHungProbeTimesOutAndDelaysNoOther) {
  std::vector<std::unique_ptr<ByteStream>> held;
  const auto silent = Must(TcpListener::Listen(
      loop, {"127.0.0.1", 0}, [&](auto stream) { held.push_back(std::move(stream)); }));
  const auto hung = sites({});
  hung->Run(Probe("httpGet", silent->port()), {}, "127.0.0.1", 1h, [](auto&&) { FAIL(); });
  EXPECT_TRUE(Run(Probe("tcpSocket", pod->port())).succeeded);
  EXPECT_EQ(Run(Probe("httpGet", silent->port()), 20ms).message, "timed out after 20ms");
}

TEST_F(OverTheNetwork, AClosedPortFailsAndAnAbsentRuntimeIsAnError) {
  const ReservedPort closed = Must(ReservedPort::Reserve());
  EXPECT_TRUE(Run(Probe("tcpSocket", closed.number())).message.contains("refused"));
  const auto site = sites({});
  const auto found = Await<Result<std::optional<Container>>>(
      loop, [&](const auto& done) { site->FindContainer(done); });
  EXPECT_TRUE(!found && found.error().message.contains("absent.sock"));
}

TEST(CriMessages, AreProtobuf) {
  using namespace probes::cri;
  EXPECT_EQ(ExecSyncRequest("id", Yaml("[a, b]").items(), 300s),
            "\x0a\x02id\x12\x01"
            "a\x12\x01"
            "b\x18\xac\x02");
  const auto listed = [](char id, char name, char created) {
    return "\x0a\x0a\x0a\x01"s + id + "\x1a\x03\x0a\x01" + name + "\x38" + created;
  };
  const std::string list =
      listed('1', 'a', 1) + listed('2', 'a', 3) + listed('3', 'a', 2) + listed('4', 'b', 9);
  EXPECT_EQ(Must(NewestContainer(list, "a")), "2");
  EXPECT_EQ(Must(NewestContainer(list, "c")), "");
  EXPECT_FALSE(NewestContainer(list.substr(0, list.size() - 1), "a"));
  EXPECT_EQ(Must(OutcomeFrom("\x0a\x01o\x12\x01r")).message, "o");
  EXPECT_EQ(Must(OutcomeFrom("\x0a\x01o\x12\x01r\x18\x01")).message, "r");
}

}  // namespace
}  // namespace kstage::testing
