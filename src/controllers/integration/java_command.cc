#include "controllers/integration/java_command.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>
#include <vector>

#include "controllers/integration/files.h"
#include "kube/quantity.h"
#include "net/url.h"

namespace kstage::camel {
namespace {

constexpr std::string_view kWorkingFolder = "/deployments";

class JavaContainerView {
 public:
  explicit JavaContainerView(const Value& container) : container_(container) {}

  std::span<const Value> arguments() const { return container_["args"].items(); }
  const Value& memory_limit() const { return container_["resources"]["limits"]["memory"]; }
  std::string_view variable(std::string_view name) const {
    return VariableView(FindBy(container_["env"].items(), "name", name)).value().str();
  }
  std::vector<std::string> mount_paths() const {
    std::vector<std::string> paths;
    for (const Value& mount : container_["volumeMounts"].items())
      paths.emplace_back(mount["mountPath"].str());
    return paths;
  }

 private:
  const Value& container_;
};

bool Mention(const std::vector<Value>& arguments, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(arguments, [&](const Value& argument) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return argument.str().contains(word); });
  });
}

void LimitHeap(const Value& memory_limit, std::vector<Value>& arguments) {
  constexpr int64_t kMega = 1'000'000;
  const int64_t bytes = Quantity::FromValue(memory_limit).value_or(Quantity()).ToInt();
  if (bytes <= 0 || Mention(arguments, {"-Xmx", "-XX:MaxHeapSize", "-XX:MinRAMPercentage",
                                        "-XX:MaxRAMPercentage"})) {
    return;
  }
  const int64_t megas = (bytes - 1) / kMega + 1;
  arguments.emplace_back(fmt::format("-Xmx{}M", megas / (bytes < 300 * kMega ? 4 : 2)));
}

// A JVM does not read the usual variables.
void PassProxies(JavaContainerView container, std::vector<Value>& arguments) {
  const auto define = [&](const std::string& property, std::string_view value) {
    if (value.empty() || Mention(arguments, {property})) return;
    arguments.emplace_back(fmt::format("-D{}={}", property, value));
  };
  for (const auto& [scheme, variable] :
       {std::pair("http", "HTTP_PROXY"), std::pair("https", "HTTPS_PROXY")}) {
    if (container.variable(variable).empty()) continue;
    const Result<Url> proxy = Url::Parse(container.variable(variable));
    if (!proxy) continue;
    const std::pair<std::string, std::string> login =
        absl::StrSplit(proxy->credentials, absl::MaxSplits(':', 1));
    define(fmt::format("{}.proxyHost", scheme), proxy->address.host);
    define(fmt::format("{}.proxyPort", scheme), std::to_string(proxy->address.port));
    define(fmt::format("{}.proxyUser", scheme), login.first);
    define(fmt::format("{}.proxyPassword", scheme), login.second);
  }
  std::vector<std::string> hosts =
      absl::StrSplit(container.variable("NO_PROXY"), absl::ByAnyChar(", "), absl::SkipEmpty());
  for (std::string& host : hosts) {
    if (host.starts_with('.')) host.insert(0, "*");
  }
  define("http.nonProxyHosts", absl::StrJoin(hosts, "|"));
}

// The last class path among the arguments is the one that counts, so it takes in an earlier one.
std::string ClassPathOf(JavaContainerView container, JvmTrait jvm, JvmTrait of_kit) {
  std::set<std::string> entries{"./resources", "/etc/camel/resources",
                                fmt::format("{}/_configmaps", kResourceFolder),
                                fmt::format("{}/_secrets", kResourceFolder)};
  entries.insert_range(container.mount_paths());
  std::vector<Value> lists{
      jvm.class_path(),
      FirstOf(
          {of_kit.class_path(), "dependencies/*:dependencies/lib/boot/*:dependencies/lib/main/*"})};
  const std::span<const Value> given = container.arguments();
  for (size_t i = 1; i < given.size(); ++i) {
    if (IsAmong(given[i - 1].str(), {"-cp", "-classpath"})) lists.push_back(given[i]);
  }
  for (const Value& list : lists) {
    for (const auto entry : absl::StrSplit(list.str(), ':', absl::SkipEmpty()))
      entries.emplace(entry);
  }
  return absl::StrJoin(entries, ":");
}

}  // namespace

bool RunsJava(const Blueprint& blueprint, StatusView status) {
  if (TraitsView(status.traits()).native()) return false;
  return blueprint.RunsKitImage() || !blueprint.traits().jvm().jar().is_null();
}

Value WithCommand(const Value& container, const Blueprint& blueprint, StatusView status) {
  const JvmTrait of_kit = TraitsView(status.traits()).jvm();
  if (!RunsJava(blueprint, status)) {
    if (of_kit.jar().is_null()) return container;
    return container.With("command", Value::Array({fmt::format("./{}", of_kit.jar().str())}))
        .With("workingDir", kWorkingFolder);
  }
  const JavaContainerView view(container);
  const JvmTrait jvm = blueprint.traits().jvm();
  std::vector<Value> arguments(std::from_range, view.arguments());
  arguments.append_range(jvm.options());
  LimitHeap(view.memory_limit(), arguments);
  PassProxies(view, arguments);
  arguments.insert(arguments.end(), {"-cp", ClassPathOf(view, jvm, of_kit)});
  if (!jvm.jar().is_null()) arguments.emplace_back("-jar");
  arguments.push_back(FirstOf({jvm.jar(), "io.quarkus.bootstrap.runner.QuarkusEntryPoint"}));
  return container.With("command", Value::Array({"java"}))
      .With("args", Value::Array(arguments))
      .With("workingDir", kWorkingFolder);
}

}  // namespace kstage::camel
