#include <gtest/gtest.h>

#include <deque>

#include "net/certificate_authority.h"
#include "net/http_client.h"
#include "net/http_server.h"
#include "net/reserved_port.h"
#include "net/tcp.h"
#include "real/real_cluster.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

Url Loopback(uint16_t port, std::string_view scheme = "http") {
  return Must(Url::Parse(fmt::format("{}://127.0.0.1:{}", scheme, port)));
}

class HttpTest : public ::testing::Test {
 protected:
  bool Eventually(const std::function<bool()>& done) {
    return loop_.RunUntil(done, loop_.Now() + kPatience);
  }

  // The status and the body, or the error.
  std::string Fetch(HttpClient& client, const HttpRequest& request = {.target = "/"}) {
    const auto response =
        Await<Result<HttpResponse>>(loop_, [&](const auto& done) { client.Send(request, done); });
    return response ? fmt::format("{} {}", response->status, response->body)
                    : response.error().message;
  }

  EventLoop loop_;
};

class HttpServerTest : public HttpTest {
 protected:
  std::unique_ptr<HttpServer> Echo(HttpServerOptions options = {}) {
    options.address = "127.0.0.1:0";
    return Must(HttpServer::Listen(loop_, options, [](const HttpRequest& request) {
      return HttpResponse::Text(
          200, fmt::format("{} {}{}", request.method, request.path(), request.body));
    }));
  }

  std::unique_ptr<ByteStream> Connect(const HttpServer& server) {
    std::optional<TcpConnector> connector;
    return Must(Await<Result<std::unique_ptr<ByteStream>>>(loop_, [&](const auto& done) {
      connector.emplace(loop_, HostPort{"127.0.0.1", server.port()}, done);
    }));
  }

  // What the server says to these bytes, up to when it closes.
  std::string Converse(const HttpServer& server, const std::string& bytes) {
    const auto stream = Connect(server);
    stream->Write(bytes);
    EXPECT_TRUE(Eventually([&] { return stream->end().has_value(); }));
    return std::string(stream->input());
  }
};

TEST_F(HttpServerTest, OnePortServesPlainHttpAndTlsWithLargeBodies) {
  const ScratchFolder folder;
  const auto authority = Must(CertificateAuthority::Create("test"));
  const TlsIdentity identity = Must(authority.IssueServer({"127.0.0.1"}));
  const auto server = Echo({.tls_certificate_file = folder.Write("crt", identity.certificate),
                            .tls_key_file = folder.Write("key", identity.key),
                            .max_body_size = 32 << 20});
  std::string body;
  for (int i = 0; body.size() < (12U << 20); ++i) body += std::to_string(i);
  for (const char* scheme : {"http", "https"}) {
    HttpClient client(loop_, {Loopback(server->port(), scheme),
                              Must(TlsContext::ForClient({authority.certificate()}))});
    EXPECT_TRUE(Fetch(client, {"PUT", "/big?q", {}, body}) == "200 PUT /big" + body);
    EXPECT_EQ(Fetch(client, {"HEAD", "/"}), "200 ");
    EXPECT_EQ(Fetch(client), "200 GET /");
    EXPECT_EQ(client.connections_opened(), 1U);
  }
}

TEST_F(HttpServerTest, PipelinedRequestsAreAnsweredInOrder) {
  const std::string said =
      Converse(*Echo(),
               "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"
               "GET /b HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(said.contains("\r\n\r\nPOST /axHTTP/1.1 200 OK")) << said;
  EXPECT_TRUE(said.ends_with("GET /b")) << said;
}

TEST_F(HttpServerTest, MalformedAndOversizedRequestsAreRefused) {
  const auto server = Echo({.max_body_size = 10});
  EXPECT_TRUE(Converse(*server, "\x01nonsense\r\n\r\n").starts_with("HTTP/1.1 400"));
  EXPECT_TRUE(Converse(*server, "GET / HTTP/1.1\r\nx: " + std::string(100'000, 'x'))
                  .starts_with("HTTP/1.1 400"));
  HttpClient client(loop_, {Loopback(server->port())});
  EXPECT_TRUE(Fetch(client, {"PUT", "/", {}, std::string(3 << 20, 'x')}).starts_with("413"));
  EXPECT_EQ(Fetch(client), "200 GET /");
}

TEST_F(HttpServerTest, IdleClientsAreDroppedInTimeOrToMakeRoom) {
  EXPECT_EQ(Converse(*Echo({.timeout = 20ms}), "GET / HT"), "");
  const auto server = Echo({.max_connections = 1, .timeout = 1h});
  const auto idle = Connect(*server);
  HttpClient client(loop_, {Loopback(server->port())});
  EXPECT_EQ(Fetch(client), "200 GET /");
  EXPECT_TRUE(Eventually([&] { return idle->end().has_value(); }));
}

TEST_F(HttpServerTest, ListeningFailsWithTheAddressAndTheCause) {
  const auto server = Echo();
  const std::string address = fmt::format("127.0.0.1:{}", server->port());
  EXPECT_EQ(HttpServer::Listen(loop_, {address}, nullptr).error().message,
            "cannot listen on " + address + ": address already in use");
  EXPECT_EQ(HttpServer::Listen(loop_, {"8080"}, nullptr).error().message,
            "cannot listen on \"8080\": expected host:port");
}

TEST_F(HttpServerTest, ClientPoolIsBounded) {
  const auto server = Echo();
  HttpClient client(loop_, {Loopback(server->port())}, {.http1_connections = 3});
  int answered = 0;
  for (int i = 0; i < 200; ++i) {
    const std::string target = fmt::format("/{}", i);
    client.Send({.target = target}, [&, target](const Result<HttpResponse>& response) {
      EXPECT_EQ(Must(response).body, "GET " + target);
      ++answered;
    });
  }
  ASSERT_TRUE(Eventually([&] { return answered == 200; }));
  EXPECT_EQ(client.connections_opened(), 3U);
}

// Against a server that answers each request with the next bytes of a script.
class HttpClientTest : public HttpTest {
 protected:
  struct Line {
    std::string bytes;
    bool then_close = false;
  };
  static constexpr const char* kOk = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";

  void Accept(std::unique_ptr<ByteStream> accepted) {
    ByteStream& stream = *connections_.emplace_back(std::move(accepted));
    stream.Listen([this, &stream] {
      if (stream.input().empty() || script_.empty()) return;
      requests_.emplace_back(stream.input());
      stream.Consume(stream.input().size());
      stream.Write(script_.front().bytes);
      if (script_.front().then_close) stream.EndOutput();
      script_.pop_front();
    });
  }

  std::deque<Line> script_;
  std::vector<std::string> requests_;
  std::vector<std::unique_ptr<ByteStream>> connections_;
  std::unique_ptr<TcpListener> listener_ = Must(TcpListener::Listen(
      loop_, {"127.0.0.1", 0}, [this](auto stream) { Accept(std::move(stream)); }));
  Url url_ = Loopback(listener_->port());
  std::string unreachable_ = "cannot reach " + url_.ToString() + ": ";
  HttpClient client_{loop_, {url_}};
};

TEST_F(HttpClientTest, InterimResponseIsSkippedAndABodyMayEndWithTheConnection) {
  script_ = {{"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n\r\nto the end", true}};
  EXPECT_EQ(Fetch(client_), "200 to the end");
}

TEST_F(HttpClientTest, TruncatedBodyIsAnError) {
  script_ = {{"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nshort", true}};
  EXPECT_EQ(Fetch(client_), unreachable_ + "the connection was closed");
}

TEST_F(HttpClientTest, OnlyAReadIsRepeatedWhenAKeptConnectionTurnsOutClosed) {
  script_ = {{kOk}, {"", true}, {kOk}, {"", true}, {kOk}};
  EXPECT_EQ(Fetch(client_), "200 ok");
  EXPECT_EQ(Fetch(client_), "200 ok");
  EXPECT_EQ(Fetch(client_, {"POST", "/"}), unreachable_ + "the connection was closed");
  EXPECT_EQ(requests_.size(), 4U);
}

TEST_F(HttpClientTest, SilenceEndsInATimeOut) {
  HttpClient plain(loop_, {url_}, {.request_timeout = 30ms});
  EXPECT_EQ(Fetch(plain), unreachable_ + "no answer within 30ms");
  HttpClient secure(
      loop_,
      {Loopback(listener_->port(), "https"), Must(TlsContext::ForClient({.insecure = true}))},
      {.connect_timeout = 30ms});
  EXPECT_TRUE(Fetch(secure).ends_with("within 30ms"));
}

TEST_F(HttpClientTest, TlsToAPlainServerSuggestsTheOtherScheme) {
  script_ = {{"HTTP/1.1 400 Bad Request\r\n\r\n", true}};
  HttpClient secure(loop_, {Loopback(listener_->port(), "https"),
                            Must(TlsContext::ForClient({.insecure = true}))});
  EXPECT_TRUE(Fetch(secure).ends_with("should the URL start with http://?"));
}

TEST_F(HttpClientTest, ClosedPortIsNamed) {
  const ReservedPort closed = Must(ReservedPort::Reserve());
  HttpClient client(loop_, {Loopback(closed.number())});
  EXPECT_EQ(Fetch(client), "cannot reach http://" + closed.address() + ": connection refused");
}

TEST_F(HttpClientTest, DroppingAStreamClosesItsConnection) {
  script_ = {{"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\none\r\n"}};
  std::string received;
  auto stream = client_.Stream(
      {.target = "/"}, 1h, [&](std::string_view bytes) { received += bytes; },
      [](const Result<HttpResponse>&) { ADD_FAILURE(); });
  ASSERT_TRUE(Eventually([&] { return received == "one"; }));
  stream.reset();
  EXPECT_TRUE(Eventually([&] { return connections_.at(0)->end().has_value(); }));
}

TEST_F(HttpClientTest, TextThatWouldSplitARequestIsNotSent) {
  EXPECT_TRUE(Fetch(client_, {.target = "/a HTTP/1.1\r\n"}).ends_with("is not a valid request"));
  EXPECT_TRUE(Fetch(client_, {"GET", "/", {{"a", "b\r\nc: d"}}}).contains("control character"));
  EXPECT_EQ(client_.connections_opened(), 0U);
}

TEST_F(HttpClientTest, PlainHttpGoesToAProxyWithItsFullUrl) {
  script_ = {{kOk}};
  url_.credentials = "me:pw";
  HttpClient client(loop_, {.server = Must(Url::Parse("http://api.test:81/pre")), .proxy = url_});
  EXPECT_EQ(Fetch(client, {.target = "/a"}), "200 ok");
  EXPECT_EQ(requests_.at(0),
            "GET http://api.test:81/pre/a HTTP/1.1\r\nhost: api.test:81\r\n"
            "proxy-authorization: Basic bWU6cHc=\r\n\r\n");
}

constexpr std::string_view kUnfinishedPost = "POST /a HTTP/1.1\r\ncontent-length: 700\r\n\r\n";

TEST_F(HttpServerTest, ARequestIsScreenedBeforeItsBodyArrives) {
  const auto server = Echo({.screen = [](const ServerRequest& head) {
    return HttpResponse::Text(401, std::string(head.path()));
  }});
  const auto stream = Connect(*server);
  stream->Write(kUnfinishedPost);
  ASSERT_TRUE(Eventually([&] { return stream->end().has_value(); }));
  EXPECT_TRUE(stream->input().starts_with("HTTP/1.1 401") && stream->input().ends_with("/a"));
}

TEST_F(HttpServerTest, TheOldestUnfinishedBodyMakesRoomForANewOne) {
  int heads = 0;
  const auto server = Echo({.screen =
                                [&](const ServerRequest&) {
                                  ++heads;
                                  return std::nullopt;
                                },
                            .max_buffered_size = 1000});
  const auto idle = Connect(*server);
  const auto old = Connect(*server);
  old->Write(std::string(kUnfinishedPost) + std::string(600, 'x'));
  ASSERT_TRUE(Eventually([&] { return heads == 1; }));
  const auto young = Connect(*server);
  young->Write(std::string(kUnfinishedPost) + std::string(600, 'y'));
  ASSERT_TRUE(Eventually([&] { return old->end().has_value(); }));
  young->Write(std::string(100, 'y'));
  EXPECT_TRUE(Eventually([&] { return young->input().ends_with(std::string(700, 'y')); }));
  EXPECT_FALSE(idle->end());
}

}  // namespace
}  // namespace kstage::testing
