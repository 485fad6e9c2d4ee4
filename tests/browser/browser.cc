#include "browser/browser.h"

#include <cmath>
#include <stdexcept>

#include "base/environment.h"
#include "real/real_cluster.h"
#include "real/user_home.h"
#include "support/values.h"

namespace kstage::testing {

Browser::Browser() : port_(Must(ReservedPort::Reserve())) {
  const std::string tools = EnvironmentVariable("KSTAGE_BROWSER");
  if (tools.empty()) throw std::runtime_error("run this with \"make test-browser\"");
  driver_ = Must(ProcessGroup::Start({.command = {tools + "/bin/geckodriver", "--host=127.0.0.1",
                                                  fmt::format("--port={}", port_.number()),
                                                  "--binary", tools + "/bin/FirefoxApp/firefox"},
                                      .environment = {{"HOME", home_.path()},
                                                      {"TMPDIR", home_.path()},
                                                      {"LD_LIBRARY_PATH", tools + "/lib"}}}));
  client_ = std::make_unique<HttpClient>(
      loop_, Route{.server = Must(Url::Parse("http://" + port_.address()))});
  const Value wishes = Yaml(R"(capabilities: {alwaysMatch: {"moz:firefoxOptions": {
      args: [--headless, --width=1400, --height=1800], prefs: {network.proxy.type: 0}}}})");
  Result<Value> session;
  Eventually([&] { return (session = Post("", wishes)).has_value(); });
  session_ += fmt::format("/{}", Must(session)["sessionId"].str());
}

Result<Value> Browser::Post(const std::string& path, const Value& body) {
  KSTAGE_ASSIGN(
      const HttpResponse response, Await<Result<HttpResponse>>(loop_, [&](const auto& reply) {
        client_->Send(
            {"POST", session_ + path, {{"content-type", "application/json"}}, ToJson(body)}, reply);
      }));
  if (!response.ok()) return Fail("{} {}: {}", path, ToJson(body), response.body);
  return Json(response.body)["value"];
}

std::string Browser::Find(const std::string& selector) {
  const Value found =
      Must(Post("/element", Value::Object({{"using", "css selector"}, {"value", selector}})));
  return fmt::format("/element/{}", found.values()[0].str());
}

void Browser::Open(const std::string& url) { Must(Post("/url", Value::Object({{"url", url}}))); }

void Browser::Click(const std::string& selector) {
  Must(Post(Find(selector) + "/click", Value::Object()));
}

void Browser::Type(const std::string& selector, const std::string& text) {
  Must(Post(Find(selector) + "/clear", Value::Object()));
  Must(Post(Find(selector) + "/value", Value::Object({{"text", text}})));
}

void Browser::PointAt(const std::string& selector, double share) {
  const Value box =
      Evaluate("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()",
               Value::Array({selector}));
  Must(Post("/actions",
            Yaml(fmt::format("actions: [{{type: pointer, id: mouse, actions: [{{type: pointerMove, "
                             "x: {}, 'y': {}}}]}}]",
                             std::lround(box["left"].number() + share * box["width"].number()),
                             std::lround(box["top"].number() + box["height"].number() / 2)))));
}

std::string Browser::Text(const std::string& selector) {
  return std::string(Evaluate(R"(return [...document.querySelectorAll(arguments[0])]
                                   .map(node => (node.innerText ?? node.textContent).replace(/\s+/g, " ").trim())
                                   .join(" | "))",
                              Value::Array({selector}))
                         .str());
}

Value Browser::Evaluate(const std::string& body, const Value& arguments) {
  return Must(Post("/execute/sync", Value::Object({{"script", body}, {"args", arguments}})));
}

}  // namespace kstage::testing
