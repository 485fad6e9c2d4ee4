#include "cluster/remote/client_config.h"

#include <gtest/gtest.h>

#include <map>

#include "support/files.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

std::string KubeconfigOf(std::string_view cluster, std::string_view user = "{}") {
  return fmt::format(
      "clusters: [{{name: c, cluster: {}}}]\nusers: [{{name: u, user: {}}}]\n"
      "contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\ncurrent-context: x\n",
      cluster, user);
}

// No test here connects to anything.
class ClientConfigTest : public ::testing::Test {
 protected:
  Result<ClientConfig> Load(ClientConfigOptions options = {}) {
    options.environment = [&](const std::string& name) { return variables_[name]; };
    options.service_account_folder = folder_.path() / "account";
    return LoadClientConfig(options);
  }
  Result<ClientConfig> LoadText(const std::string& text) {
    return Load({.kubeconfig = folder_.Write("config", text)});
  }
  void ExpectError(const Result<ClientConfig>& config, std::string_view words) {
    ASSERT_FALSE(config) << words;
    EXPECT_TRUE(config.error().message.contains(words)) << config.error().message;
    EXPECT_TRUE(config.error().message.contains(folder_.path().string())) << config.error().message;
  }

  ScratchFolder folder_;
  std::map<std::string, std::string> variables_ = {{"HOME", folder_.path()}};
};

TEST_F(ClientConfigTest, FlagGoesBeforeVariableAndVariableBeforeHome) {
  folder_.Write(".kube/config", KubeconfigOf("{server: 'https://home.test'}"));
  EXPECT_EQ(Must(Load()).server.address.host, "home.test");
  variables_["KUBECONFIG"] = folder_.Write("v", KubeconfigOf("{server: 'https://variable.test'}"));
  EXPECT_EQ(Must(Load()).server.address.host, "variable.test");
  folder_.Write("f", KubeconfigOf("{server: 'https://flag.test'}"));
  EXPECT_EQ(Must(Load({.kubeconfig = "~/f"})).server.address.host, "flag.test");
}

TEST_F(ClientConfigTest, MayBeUtf16AsPowerShellRedirectsIt) {
  std::string bytes = "\xFF\xFE";
  for (const char c : KubeconfigOf("{server: 'https://a.test'}")) bytes += {c, '\0'};
  EXPECT_EQ(Must(LoadText(bytes)).server.address.host, "a.test");
  ExpectError(LoadText(bytes + "x"), "invalid UTF-16");
}

TEST_F(ClientConfigTest, FirstFileOfAListWinsAndPathsAreRelativeToTheirOwnFile) {
  const std::string first = folder_.Write("one/config", R"(
clusters: [{name: c, cluster: {server: "https://first.test"}}]
contexts: [{name: other, context: {cluster: c, namespace: team}}])");
  const std::string second = folder_.Write(
      "two/config", KubeconfigOf("{server: 'https://second.test', tls-server-name: second}",
                                 "{tokenFile: token}"));
  folder_.Write("two/token", " secret\n");
  variables_["KUBECONFIG"] = fmt::format(":{}:{}/absent:{}:{}", first, folder_.path().string(),
                                         second, folder_.Write("three", "current-context: other"));
  const ClientConfig config = Must(Load());
  EXPECT_EQ(config.server.ToString(), "https://first.test");
  EXPECT_EQ(config.tls_server_name, "");
  EXPECT_EQ(config.credential.authorization, "Bearer secret");
  EXPECT_EQ(config.ns, "default");
  EXPECT_EQ(Must(Load({.context = "other"})).ns, "team");
  ExpectError(Load({.context = "typo"}), "it has: other, x");
}

TEST_F(ClientConfigTest, MasterReplacesOnlyTheAddressAndTheName) {
  EXPECT_EQ(Must(Load({.master = "localhost:8001"})).server.ToString(), "http://localhost:8001");
  folder_.Write(
      ".kube/config",
      KubeconfigOf(
          "{server: 'https://a.test', insecure-skip-tls-verify: true, tls-server-name: c.test}",
          "{username: me, password: pw}"));
  const ClientConfig config = Must(Load({.master = "b.test:6443"}));
  EXPECT_EQ(config.tls_server_name, "");
  EXPECT_EQ(config.server.ToString(), "https://b.test:6443");
  EXPECT_EQ(config.credential.authorization, "Basic bWU6cHc=");
}

TEST_F(ClientConfigTest, CredentialsAreNotSentOverPlainHttp) {
  const ClientConfig config =
      Must(LoadText(KubeconfigOf("{server: 'http://a.test'}", "{token: t, as: jo}")));
  EXPECT_EQ(config.credential.authorization, "");
  EXPECT_EQ(FindHeader(config.impersonation, "impersonate-user"), "jo");
}

TEST_F(ClientConfigTest, NamedFileMustExistEvenInAPod) {
  ExpectError(Load(), "found no kubeconfig");
  variables_["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
  variables_["KUBERNETES_SERVICE_PORT"] = "443";
  ExpectError(Load(), "account/token");
  ExpectError(Load({.kubeconfig = "~/absent"}), "absent");
}

TEST_F(ClientConfigTest, EachMistakeNamesItsFile) {
  ExpectError(LoadText("clusters:\n\t- name: c"), "config:2:1: ");
  ExpectError(LoadText("kind: Pod"), "is not a kubeconfig");
  ExpectError(LoadText("contexts: [{name: x}]"), "no current context");
  for (const auto& [cluster, words] : std::map<std::string, std::string>{
           {"{}", "has no server"},
           {"{server: 'ftp://a'}", "invalid server"},
           {"{server: a, proxy-url: 'b:1'}", "invalid proxy-url"},
           {"{server: a, certificate-authority: absent.crt}", "absent.crt"},
           {"{server: a, certificate-authority-data: '*'}", "not valid base64"},
           {"{server: a, certificate-authority-data: aGk=}", "not in PEM form"},
           {"{server: a, certificate-authority-data: aGk=, insecure-skip-tls-verify: true}",
            "both"},
           {"{server: a, insecure-skip-tls-verify: 'true'}", "cannot be of type string"}}) {
    ExpectError(LoadText(KubeconfigOf(cluster)), words);
  }
  for (const auto& [user, words] : std::map<std::string, std::string>{
           {"{token: t, username: me}", "both a token and a password"},
           {"{token: \"t\\nx: y\"}", "control character"},
           {"{username: me, password: 1234}", "quote it"},
           {"{tokenFile: absent}", "absent"},
           {"{client-key-data: aGk=}", "certificate is missing"},
           {"{auth-provider: {name: oidc}}", "use an exec plugin"},
           {"{exec: {command: a, apiVersion: v0}}", "exec.apiVersion"},
           {"{as-groups: [g]}", "need a user"}}) {
    ExpectError(LoadText(KubeconfigOf("{server: 'https://a.test'}", user)), words);
  }
}

}  // namespace
}  // namespace kstage::testing
