#include "net/url.h"

#include <gtest/gtest.h>

#include <map>

#include "net/proxy_environment.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

TEST(Url, PartsAreNormalisedAndThePasswordIsNeverPrinted) {
  const Url url = Must(Url::Parse("HTTPS://me:p%40ss@Example.Test:443/a/b/?q#f"));
  EXPECT_EQ(url.credentials, "me:p@ss");
  EXPECT_EQ(url.ToString(), "https://example.test/a/b");
  EXPECT_EQ(Must(Url::Parse("http://[::1]:8001")).address.host, "::1");
  EXPECT_EQ(Must(Url::Parse("socks5://[::1]")).address.ToString(), "[::1]:1080");
}

TEST(Url, MalformedOnesAreRefused) {
  for (const char* text : {"", "http", "a.test:443", "ftp://a", "https://", "https://a:x",
                           "https://a:70000", "https://a/b c", "https://a\r\nb", "https://[::1"}) {
    EXPECT_FALSE(Url::Parse(text)) << text;
  }
}

std::string ProxyFor(std::string_view server, std::map<std::string, std::string> variables) {
  const auto proxy = Must(ProxyFromEnvironment(
      Must(Url::Parse(server)), [&](const std::string& name) { return variables[name]; }));
  return proxy ? proxy->ToString() : "direct";
}

TEST(ProxyEnvironment, EachSchemeHasItsVariableAndUpperCaseWins) {
  const std::map<std::string, std::string> variables = {
      {"HTTPS_PROXY", "upper:1"}, {"https_proxy", "lower:2"}, {"http_proxy", "socks5://plain:3"}};
  EXPECT_EQ(ProxyFor("https://a.test", variables), "http://upper:1");
  EXPECT_EQ(ProxyFor("http://a.test", variables), "socks5://plain:3");
  for (const char* loopback : {"https://localhost", "https://127.1.2.3", "https://[::1]"}) {
    EXPECT_EQ(ProxyFor(loopback, variables), "direct");
  }
}

TEST(ProxyEnvironment, NoProxyExemptsDomainsAddressesAndNetworks) {
  const auto direct = [](std::string_view host, const std::string& exemptions) {
    return ProxyFor(fmt::format("https://{}", host),
                    {{"HTTPS_PROXY", "p"}, {"NO_PROXY", exemptions}}) == "direct";
  };
  EXPECT_TRUE(direct("a.test", "*"));
  EXPECT_TRUE(direct("a.test", "b.test, A.test"));
  EXPECT_TRUE(direct("x.a.test", "a.test"));
  EXPECT_TRUE(direct("x.a.test", "*.a.test"));
  EXPECT_FALSE(direct("xa.test", "a.test"));
  EXPECT_FALSE(direct("a.test", ".a.test"));
  EXPECT_TRUE(direct("a.test", "a.test:443"));
  EXPECT_FALSE(direct("a.test", "a.test:6443"));
  EXPECT_TRUE(direct("192.0.2.9", "192.0.2.0/28"));
  EXPECT_FALSE(direct("192.0.2.16", "192.0.2.0/28"));
  EXPECT_TRUE(direct("[2001:db8::1]", "2001:db8:0::1"));
}

}  // namespace
}  // namespace kstage::testing
