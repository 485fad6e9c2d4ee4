#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "cluster/remote/blocking_client.h"
#include "real/loopback_proxy.h"
#include "value/yaml.h"

namespace kstage::testing {
namespace {

class ConnectingTest : public ::testing::Test {
 protected:
  ConnectingTest() {
    folder_.Write("ca.crt", plane_.authority().certificate());
    cluster_ = Value::Object({{"server", plane_.server()}, {"certificate-authority", "ca.crt"}});
  }

  Result<ClientConfig> Load(const std::string& kubeconfig) {
    return LoadClientConfig(
        {.kubeconfig = kubeconfig,
         .environment = [&](const std::string& name) { return variables_[name]; },
         .service_account_folder = folder_.path()});
  }

  // A kubeconfig in the scratch folder, of `cluster_` and this user.
  ClientConfig Configure(std::string_view user) {
    return Must(Load(folder_.Write(
        "config", fmt::format("clusters: [{{name: c, cluster: {}}}]\n"
                              "users: [{{name: u, user: {}}}]\n"
                              "contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\n"
                              "current-context: x\n",
                              ToJson(cluster_), ToJson(Yaml(user))))));
  }

  BlockingClient Connect(std::string_view user) { return {real_.executor(), Configure(user)}; }

  // Writes a client certificate, and returns the user that names it.
  std::string CertificateOf(const std::string& name, const std::vector<std::string>& groups = {}) {
    const TlsIdentity identity = Must(plane_.authority().IssueClient(name, groups));
    folder_.Write("user.crt", identity.certificate);
    folder_.Write("user.key", identity.key);
    return "client-certificate: user.crt\nclient-key: user.key\n";
  }

  std::string TokenOf(const std::string& account) {
    real_.Kubectl({"-n", ns_, "create", "serviceaccount", account});
    std::string token = real_.Kubectl({"-n", ns_, "create", "token", account});
    std::erase(token, '\n');
    return token;
  }
  std::string NameOf(const std::string& account) const {
    return fmt::format("system:serviceaccount:{}:{}", ns_, account);
  }

  // Writes a plugin whose runs print these statuses in turn, and returns the user that names it.
  std::string PluginPrinting(const std::vector<Value>& statuses) {
    std::string lines;
    for (const Value& status : statuses) {
      lines += ToJson(Yaml("{apiVersion: client.authentication.k8s.io/v1, kind: ExecCredential}")
                          .With("status", status)) +
               "\n";
    }
    folder_.Write("answers", lines);
    return Plugin(R"sh(echo "$1 $GREETING $KUBERNETES_EXEC_INFO" >>runs
                       sed -n "$(wc -l <runs)p" answers)sh");
  }
  std::string Plugin(const std::string& script) {
    const std::string path = folder_.Write("plugin", "#!/bin/sh\ncd \"${0%/*}\"\n" + script + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, args: [arg],"
           " env: [{name: GREETING, value: hi}], interactiveMode: Never, provideClusterInfo: true}";
  }
  size_t PluginRuns() const { return std::ranges::count(Contents(folder_.path() / "runs"), '\n'); }

  RealCluster& real_ = RealCluster::Shared();
  ControlPlane& plane_ = real_.plane();
  std::string port_ = plane_.server().substr(plane_.server().rfind(':') + 1);
  std::string ns_ = real_.NewNamespace();
  ScratchFolder folder_;
  Value cluster_;
  std::map<std::string, std::string> variables_;
};

void ExpectMentions(const std::string& message, const std::string& words) {
  EXPECT_TRUE(message.contains(words)) << message;
}

TEST_F(ConnectingTest, RotatedCertificateFilesAreUsedOnANewConnection) {
  ClientConfig config = Configure(CertificateOf("old"));
  config.sources.reread_interval = 10ms;
  BlockingClient client(real_.executor(), config);
  EXPECT_EQ(client.WhoAmI(), "old");
  CertificateOf("new");
  const Time limit = real_.executor().Now() + kPatience;
  while (client.WhoAmI() == "old" && real_.executor().Now() < limit) {
  }
  EXPECT_EQ(client.WhoAmI(), "new");
}

TEST_F(ConnectingTest, RotatedAuthorityFileIsReadAgain) {
  folder_.Write("ca.crt", Must(CertificateAuthority::Create("earlier")).certificate());
  BlockingClient client = Connect(CertificateOf("me"));
  ExpectMentions(client.WhoAmI(), "not trusted");
  folder_.Write("ca.crt", plane_.authority().certificate());
  const Time limit = real_.executor().Now() + kPatience;
  while (client.WhoAmI() != "me" && real_.executor().Now() < limit) real_.executor().RunFor(100ms);
  EXPECT_EQ(client.WhoAmI(), "me");
}

TEST_F(ConnectingTest, ServerNameMayEndWithADot) {
  cluster_ = cluster_.With("tls-server-name", "localhost.");
  EXPECT_EQ(Connect(CertificateOf("me")).WhoAmI(), "me");
}

TEST_F(ConnectingTest, TokenIdentifiesItsAccount) {
  EXPECT_EQ(Connect("token: " + TokenOf("a")).WhoAmI(), NameOf("a"));
}

TEST_F(ConnectingTest, RejectedTokenNamesTheServerAndTheContext) {
  const ApiError error = Connect("token: wrong").UserInfo().error();
  EXPECT_EQ(error.code, 401);
  EXPECT_EQ(error.message, fmt::format("{} did not accept the credentials of context \"x\" of {}",
                                       plane_.server(), (folder_.path() / "config").string()));
}

TEST_F(ConnectingTest, TokenFileIsReadAgainAfterARejection) {
  folder_.Write("token", "expired");
  BlockingClient client = Connect("tokenFile: token");
  EXPECT_EQ(client.UserInfo().error().code, 401);
  folder_.Write("token", TokenOf("a") + "\n");
  EXPECT_EQ(client.WhoAmI(), NameOf("a"));
}

TEST_F(ConnectingTest, PodUsesItsServiceAccountAndFollowsRotation) {
  variables_ = {{"HOME", folder_.path()},
                {"KUBERNETES_SERVICE_HOST", "127.0.0.1"},
                {"KUBERNETES_SERVICE_PORT", port_}};
  folder_.Write("token", TokenOf("a"));
  folder_.Write("namespace", ns_);
  ClientConfig config = Must(Load(""));
  EXPECT_EQ(config.ns, ns_);
  config.sources.reread_interval = 10ms;
  BlockingClient client(real_.executor(), config);
  EXPECT_EQ(client.WhoAmI(), NameOf("a"));
  folder_.Write("token", TokenOf("b"));
  const Time limit = real_.executor().Now() + kPatience;
  while (client.WhoAmI() == NameOf("a") && real_.executor().Now() < limit) {
  }
  EXPECT_EQ(client.WhoAmI(), NameOf("b"));
}

TEST_F(ConnectingTest, PluginRunsOnceForManyRequestsAndIsToldOfTheCluster) {
  BlockingClient client = Connect(PluginPrinting({Value::Object({{"token", TokenOf("a")}})}));
  int answered = 0;
  for (int i = 0; i < 10; ++i) {
    client.cluster.ListApiVersions([&](const auto& versions) { answered += versions.has_value(); });
  }
  EXPECT_EQ(client.WhoAmI(), NameOf("a"));
  ASSERT_TRUE(real_.Eventually([&] { return answered == 10; }));
  ASSERT_EQ(PluginRuns(), 1U);
  const std::string run = Contents(folder_.path() / "runs");
  ASSERT_TRUE(run.starts_with("arg hi ")) << run;
  EXPECT_EQ(Json(run.substr(7))["spec"]["cluster"]["server"], plane_.server());
}

TEST_F(ConnectingTest, PluginRunsAgainWhenItsCredentialExpires) {
  const TlsIdentity identity = Must(plane_.authority().IssueClient("by-certificate"));
  BlockingClient client = Connect(PluginPrinting(
      {Value::Object({{"token", TokenOf("a")}, {"expirationTimestamp", "2001-01-01T00:00:00Z"}}),
       Value::Object({{"clientCertificateData", identity.certificate},
                      {"clientKeyData", identity.key},
                      {"expirationTimestamp", "2200-01-01T00:00:00Z"}})}));
  EXPECT_EQ(client.WhoAmI(), NameOf("a"));
  EXPECT_EQ(client.WhoAmI(), "by-certificate");
  EXPECT_EQ(client.WhoAmI(), "by-certificate");
  EXPECT_EQ(PluginRuns(), 2U);
}

TEST_F(ConnectingTest, RejectedWatchIsRepeatedWithThePluginsNextCredential) {
  const TlsIdentity admin = Must(plane_.authority().IssueClient("root", {"system:masters"}));
  BlockingClient client = Connect(PluginPrinting(
      {Yaml("token: revoked"), Value::Object({{"clientCertificateData", admin.certificate},
                                              {"clientKeyData", admin.key}})}));
  real_.Kubectl({"-n", ns_, "create", "configmap", "a"});
  const auto record = client.Record({ConfigMaps(), ns_}, "");
  ASSERT_TRUE(real_.Eventually([&] { return record->end || !record->events.empty(); }));
  EXPECT_EQ(record->Changes(), "+a");
  EXPECT_EQ(PluginRuns(), 2U);
}

TEST_F(ConnectingTest, PluginFailureSaysWhatWentWrong) {
  ExpectMentions(Connect(Plugin("exit 3")).WhoAmI(), "plugin failed with exit code 3");
  ExpectMentions(Connect(Plugin("echo hello")).WhoAmI(), "did not print an ExecCredential");
  ExpectMentions(Connect(PluginPrinting({Value::Object()})).WhoAmI(), "neither a token nor");
  ExpectMentions(Connect("exec: {apiVersion: client.authentication.k8s.io/v1beta1,"
                         " command: kstage-absent-plugin, installHint: Ask your admin}")
                     .WhoAmI(),
                 "kstage-absent-plugin: it is not on PATH\nAsk your admin");
  ClientConfig config = Configure(Plugin("exec sleep 600"));
  config.sources.plugin->timeout = 50ms;
  ExpectMentions(BlockingClient(real_.executor(), config).WhoAmI(), "did not finish within 50ms");
}

TEST_F(ConnectingTest, RequestImpersonatesInsteadOfTheKubeconfig) {
  BlockingClient client =
      Connect(CertificateOf("root", {"system:masters"}) +
              "as: jo\nas-uid: u1\nas-groups: [g]\nas-user-extra: {a.b/c: [d]}");
  EXPECT_EQ(Must(client.UserInfo()), Yaml("{username: jo, uid: u1, extra: {a.b/c: [d]},"
                                          " groups: [g, 'system:authenticated']}"));
  EXPECT_EQ(Must(client.UserInfo("mo")), Yaml("{username: mo, groups: ['system:authenticated']}"));
}

TEST_F(ConnectingTest, MissingPermissionNamesTheUserAndTheResource) {
  BlockingClient client(real_.executor(), LoadKubeconfig(Must(plane_.AddUser("some:one"))));
  const ApiError error = client.List({ConfigMaps(), ns_}).error();
  EXPECT_EQ(error.code, 403);
  EXPECT_EQ(error.reason, "Forbidden");
  ExpectMentions(error.message, R"(User "some:one" cannot list resource "configmaps")");
  const auto record = client.Record({ConfigMaps(), ns_}, "");
  ASSERT_TRUE(real_.Eventually([&] { return record->end.has_value(); }));
  EXPECT_EQ(record->end->error().code, 403);
}

TEST_F(ConnectingTest, ServerOfAnotherAuthorityIsBelievedOnlyIfCheckingIsOff) {
  folder_.Write("ca.crt", Must(CertificateAuthority::Create("other")).certificate());
  ExpectMentions(Connect(CertificateOf("me")).WhoAmI(),
                 plane_.server() + ": its certificate is not trusted");
  cluster_ = cluster_.Without("certificate-authority");
  ExpectMentions(Connect(CertificateOf("me")).WhoAmI(), "its certificate is not trusted");
  cluster_ = cluster_.With("insecure-skip-tls-verify", true);
  EXPECT_EQ(Connect(CertificateOf("me")).WhoAmI(), "me");
}

TEST_F(ConnectingTest, CertificateMustBeForTheServerName) {
  cluster_ = cluster_.With("server", "https://localhost:" + port_);
  EXPECT_EQ(Connect(CertificateOf("me")).WhoAmI(), "me");
  for (const std::string name : {"elsewhere.test", "127.0.0.2"}) {
    cluster_ = cluster_.With("tls-server-name", name);
    ExpectMentions(Connect(CertificateOf("me")).WhoAmI(), "certificate is not valid for " + name);
  }
}

TEST_F(ConnectingTest, ProxyUrlOfEachSchemeCarriesTheConnection) {
  const TlsContext tls =
      Must(TlsContext::ForServer(Must(plane_.authority().IssueServer({"127.0.0.1"}))));
  for (const std::string scheme : {"http", "https", "socks5"}) {
    const LoopbackProxy proxy(real_.executor(), "me:p@ss",
                              scheme == "https" ? std::optional(tls) : std::nullopt);
    cluster_ = cluster_.With("proxy-url", scheme + "://me:p%40ss@" + proxy.address());
    EXPECT_EQ(Connect(CertificateOf("me")).WhoAmI(), "me");
    EXPECT_EQ(proxy.targets(), std::vector{"127.0.0.1:" + port_});

    cluster_ = cluster_.With("proxy-url", scheme + "://me:secret@" + proxy.address());
    const std::string refusal = Connect(CertificateOf("me")).WhoAmI();
    ExpectMentions(refusal, "through the proxy " + scheme + "://" + proxy.address());
    ExpectMentions(refusal, "user and password");
    EXPECT_FALSE(refusal.contains("secret"));
  }
}

TEST_F(ConnectingTest, ProxyOfTheEnvironmentResolvesTheServersName) {
  cluster_ =
      cluster_.With("server", "https://cluster.test:" + port_).With("tls-server-name", "localhost");
  for (const std::string prefix : {"", "socks5://"}) {
    const LoopbackProxy proxy(real_.executor());
    variables_["https_proxy"] = prefix + proxy.address();
    EXPECT_EQ(Connect(CertificateOf("me")).WhoAmI(), "me");
    EXPECT_EQ(proxy.targets(), std::vector{"cluster.test:" + port_});
  }
}

}  // namespace
}  // namespace kstage::testing
