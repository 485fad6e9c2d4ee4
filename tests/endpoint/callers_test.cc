#include <gtest/gtest.h>
#include <sys/socket.h>

#include <csignal>

#include "cli/kstage.h"
#include "endpoint/endpoint.h"
#include "endpoint/site.h"
#include "net/tcp.h"
#include "net/tls_stream.h"

namespace kstage::testing {
namespace {

using namespace std::string_literals;

std::unique_ptr<ByteStream> DialTls(uint16_t port, const TlsIdentity& caller) {
  auto stream = TlsStream::Connect(
      site().loop(), Dial(port),
      Must(TlsContext::ForClient({site().authority().certificate()}, caller)), "127.0.0.1", false);
  site().world().real().Eventually([&] { return stream->established() || stream->end(); });
  return stream;
}

// Asks for a WebSocket, as client libraries do where kubectl would use SPDY. Returns the head of
// the answer.
std::string Upgrade(ByteStream& stream, std::string_view target, std::string_view protocol,
                    std::string_view headers = "") {
  stream.Write(fmt::format(
      "GET {} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
      "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
      "Sec-WebSocket-Protocol: {}\r\n{}\r\n",
      target, protocol, headers));
  Brings(stream, "\r\n\r\n");
  return std::string(stream.input().substr(0, stream.input().find("\r\n\r\n")));
}

// A short message of a client.
std::string Message(std::string payload, char opcode = 2) {
  const std::string mask = "mask";
  for (size_t i = 0; i < payload.size(); ++i)
    payload[i] = static_cast<char>(payload[i] ^ mask[i % 4]);
  return std::string{static_cast<char>(0x80 | opcode), static_cast<char>(0x80 | payload.size())} +
         mask + payload;
}

TEST(WebSocket, CarriesExecInEachOfItsProtocols) {
  const std::string target = "/exec/files/own/app?input=1&output=1&command=sh&command=-c&command=";
  auto stream = DialTls(site().port(), site().identity());
  // The key and its answer are the example of RFC 6455.
  EXPECT_TRUE(Upgrade(*stream, target + "cat%3Bexit+3", "v5.channel.k8s.io")
                  .contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));
  stream->Write(Message("hi", 9) + Message("\0there"s));
  EXPECT_TRUE(Brings(*stream, "\x8a\2hi"));
  EXPECT_TRUE(Brings(*stream, "\x82\6\1there"));
  stream->Write(Message("\xff\0"s));
  EXPECT_TRUE(Brings(*stream, R"({"message":"3","reason":"ExitCode"})")) << stream->input();
  EXPECT_TRUE(Brings(*stream, "\x88\2\3\xe8"));

  stream = DialTls(site().port(), site().identity());
  Upgrade(*stream, target + "head+-c3", "v4.base64.channel.k8s.io");
  stream->Write(Message("0YWJj", 1));
  EXPECT_TRUE(Brings(*stream, "\x81\0051YWJj"));

  stream = DialTls(site().port(), site().identity());
  Upgrade(*stream, target + "false", "channel.k8s.io");
  EXPECT_TRUE(Brings(*stream, "\3the command ended with exit code 1"));

  stream = DialTls(site().port(), site().identity());
  EXPECT_TRUE(Upgrade(*stream, target + "true", "v9.channel.k8s.io").contains(" 400 "));
}

TEST(WebSocket, CarriesPortForward) {
  const auto stream = DialTls(site().port(), site().identity());
  Upgrade(*stream, "/portForward/files/own?port=80,81", "v4.channel.k8s.io");
  EXPECT_TRUE(Brings(*stream, "\x82\3\0P\0\x82\3\1P\0\x82\3\2Q\0\x82\3\3Q\0"s));
  EXPECT_TRUE(Brings(*stream, "\0files-own\n"s));
  EXPECT_TRUE(Brings(*stream, "\3pod files/own is simulated"));
  stream->Write(Message("\0echo"s));
  EXPECT_TRUE(Brings(*stream, "\0echo"s));
}

TEST(Callers, OnlyOneWithATrustedCertificateCanExec) {
  const std::string mark = site().folder().path() / "mark";
  const auto touch = [&](const std::unique_ptr<ByteStream>& stream) {
    const std::string head = Upgrade(
        *stream, "/exec/files/own/app?output=1&command=touch&command=" + mark, "v4.channel.k8s.io");
    if (head.contains(" 101 ")) Brings(*stream, "Success");
    return head.substr(0, head.find('\r'));
  };
  const TlsIdentity stranger =
      Must(Must(CertificateAuthority::Create("kstage")).IssueClient("admin"));
  EXPECT_EQ(touch(Dial(site().port())), "HTTP/1.1 401 Unauthorized");
  EXPECT_EQ(touch(DialTls(site().port(), {})), "HTTP/1.1 401 Unauthorized");
  EXPECT_EQ(touch(DialTls(site().port(), stranger)), "HTTP/1.1 401 Unauthorized");
  EXPECT_FALSE(std::filesystem::exists(mark));
  EXPECT_EQ(touch(DialTls(site().port(), site().identity())), "HTTP/1.1 101 Switching Protocols");
  EXPECT_TRUE(std::filesystem::exists(mark));
}

TEST(Callers, WithoutACertificateAreTurnedAwayBeforeTheirBodyIsRead) {
  for (const auto& [target, status] : {std::pair("/exec/files/own/app", "401"), {"/hook", "404"}}) {
    const auto stream = DialTls(site().port(), {});
    stream->Write(fmt::format("POST {} HTTP/1.1\r\ncontent-length: 1000000\r\n\r\nx", target));
    EXPECT_TRUE(Brings(*stream, fmt::format("HTTP/1.1 {}", status))) << target;
  }
}

TEST(Callers, WithoutACertificateGetOnlyHealth) {
  for (const char* target : {"/containerLogs/files/own/app", "/attach/files/own/app",
                             "/portForward/files/own", "/metrics", "/metrics/file",
                             "/discovery/prometheus", "/apis/metrics.k8s.io/v1beta1/pods"}) {
    EXPECT_EQ(site().Call(target, {}).status, 401) << target;
  }
  EXPECT_EQ(site().Call("/exec/files/own/app", {}, "POST").status, 401);
  EXPECT_EQ(site().Call("/livez", {}).status, 200);
}

TEST(Callers, AreToldWhatIsWrongWithARequest) {
  for (const auto& [target, expected] : std::initializer_list<std::pair<const char*, const char*>>{
           {"/exec/files", "400 the path must be /exec/NAMESPACE/POD/CONTAINER"},
           {"/exec/files/own/app?command=ls", "400 this route needs an upgrade"},
           {"/containerLogs/files/own/app?tailLines=-1", "400 tailLines must be a count"},
           {"/containerLogs/files/own/app?sinceTime=noon", "400 sinceTime must be"},
           {"/containerLogs/files/own/app?previous=true",
            "400 the rule for this container has no previousLogsFile"},
           {"/containerLogs/files/own/%zz", "400 the URL has a bad escape"},
           {"/runningpods/", "405"},
           {"/pods", "404"}}) {
    const HttpResponse response = site().Get(target);
    EXPECT_TRUE(fmt::format("{} {}", response.status, response.body).starts_with(expected))
        << target << ": " << response.body;
  }
}

// As KWOK is mostly run.
TEST(Callers, WithoutAnyCertificatesTheApiServerIsServedAndAWebPageIsNot) {
  const ReservedPort port = Must(ReservedPort::Reserve());
  Subprocess kstage(KstageCommand({"--kubeconfig", site().world().real().kubeconfig(),
                                   "--manage-single-node=other", "--node-ip=127.0.0.1",
                                   fmt::format("--node-port={}", port.number()), "--server-address",
                                   port.address(), "-c", "-"}),
                    {.input = Rule("ClusterExec", "all", "execs: [{local: {}}]")});
  site().world().Apply(Node("other"));
  site().AddPod("open", "{}", "other");
  ASSERT_TRUE(site().Eventually(
      [] { return site().world().Get(kNode, "other")["status"].has("addresses"); }));
  EXPECT_EQ(site().Kubectl({"exec", "open", "--", "echo", "hello"}).out, "hello\n");

  const std::string origin = "Origin: https://localhost\r\n";
  EXPECT_TRUE(Upgrade(*Dial(port.number()), "/exec/default/open/app?output=1&command=true",
                      "v4.channel.k8s.io", origin)
                  .contains(" 403 "));
  const auto library =
      DialTls(Must(Url::Parse(site().world().real().plane().server())).address.port,
              Must(site().authority().IssueClient("admin", {"system:masters"})));
  Upgrade(*library, "/api/v1/namespaces/default/pods/open/exec?stdout=1&command=echo&command=hello",
          "v4.channel.k8s.io", origin);
  EXPECT_TRUE(Brings(*library, "\1hello\n")) << library->input();

  Conversation kubectl({"exec", "open", "--", "sh", "-c", "echo $$; exec sleep 600"});
  ASSERT_TRUE(kubectl.Hears("\n"));
  kstage.Signal(SIGTERM);
  EXPECT_EQ(kstage.Wait(), 0);
  EXPECT_TRUE(site().Eventually([&] { return !Runs(std::stoi(std::string(kubectl.heard()))); }));
}

// The status that an endpoint beyond loopback gives to a caller without a certificate. Nothing
// listens.
int StatusBeyondLoopback(const EngineSetup& setup, const std::string& target) {
  EmbeddedWorld world;
  world.Start(setup);
  const Configuration configuration = World::Configured(setup);
  EventLoop loop;
  endpoint::Endpoint endpoint(loop, world.engine().runtime(), world.engine().kubelet(),
                              {.rules = configuration.endpoint_rules,
                               .live_kinds = configuration.live_endpoint_kinds,
                               .settings = configuration.options,
                               .on_loopback = false});
  world.RunFor(1min);
  const HttpReply reply =
      endpoint.Serve({{.target = target, .headers = {{"upgrade", "SPDY/3.1"}}}});
  const auto* response = std::get_if<HttpResponse>(&reply);
  return response != nullptr ? response->status : 101;
}

TEST(BeyondLoopback, RulesThatUseTheHostAreRefusedUnlessAllowed) {
  for (const auto& [rule, target] : std::initializer_list<std::pair<std::string, std::string>>{
           {Rule("Exec", "a/b", "execs: [{local: {}}]"), "/exec/a/b/c?command=true&output=1"},
           {Rule("ClusterLogs", "a", "logs: [{logsFile: a}]"), "/containerLogs/a/b/c"},
           {Rule("Attach", "a/b", "attaches: [{logsFile: a}]"), "/attach/a/b/c?output=1"},
           {Rule("ClusterPortForward", "a", "forwards: [{command: [cat]}]"), "/portForward/a/b"}}) {
    const auto status = [&](const std::string& options) {
      return StatusBeyondLoopback({.text = rule, .options = "manageAllNodes: true\n" + options},
                                  target);
    };
    EXPECT_EQ(status(""), 403) << rule;
    EXPECT_EQ(status("clientCAFile: ''"), 403) << rule;
    EXPECT_EQ(status("allowUnauthenticatedStreams: true"), 101) << rule;
    EXPECT_EQ(status("allowUnauthenticatedStreams: true\nenableDebuggingHandlers: false"), 405);
  }
  const EngineSetup live{.options =
                             "{manageAllNodes: true, enableCRDs: [Exec], trustClusterRules: true}"};
  EXPECT_EQ(StatusBeyondLoopback(live, "/exec/a/b/c?command=true&output=1"), 403);
  EXPECT_EQ(StatusBeyondLoopback(live, "/discovery/prometheus"), 200);
}

TEST(BeyondLoopback, IsWhereTheWildcardAddressIs) {
  EventLoop loop;
  // A socket that is not bound reports that address.
  for (const int family : {AF_INET, AF_INET6}) {
    UniqueFd fd(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_FALSE(fd && TcpListener(loop, std::move(fd), nullptr).on_loopback());
  }
  EXPECT_TRUE(Must(TcpListener::Listen(loop, {"127.0.0.1", 0}, nullptr))->on_loopback());
}

TEST(LiveRules, ThatUseTheHostAreNeitherReadNorGrantedWithoutTrust) {
  const Finished run = Kstage({"manifests", "--crds=false", "--enable-crds=ClusterExec,Metric"});
  EXPECT_TRUE(run.err.contains("without --trust-cluster-rules, kstage ignores ClusterExec"));
  EXPECT_FALSE(run.out.contains("clusterexecs"));
  EXPECT_TRUE(run.out.contains("metrics"));
}

}  // namespace
}  // namespace kstage::testing
