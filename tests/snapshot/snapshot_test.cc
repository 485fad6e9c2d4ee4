#include <gtest/gtest.h>

#include "cli/kstage.h"
#include "net/http_server.h"
#include "snapshot/snapshot_file.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

// `snapshot export` of a server that has one node, and lets the test have its say first.
class ScriptedExport : public ::testing::Test {
 protected:
  using Script = std::function<std::optional<HttpResponse>(std::string_view path)>;

  static HttpResponse Serve(std::string_view path) {
    const auto json = [](const char* text) {
      return HttpResponse::Text(200, text, "application/json");
    };
    if (path == "/apis") return json(R"({"kind": "APIGroupList", "groups": []})");
    if (path == "/api/v1") {
      return json(R"({"kind": "APIResourceList", "groupVersion": "v1", "resources": [
          {"name": "nodes", "kind": "Node", "verbs": ["list", "watch"]}]})");
    }
    return json(R"({"kind": "NodeList", "apiVersion": "v1", "metadata": {"resourceVersion": "1"},
                    "items": [{"metadata": {"name": "lone"}}]})");
  }

  Finished Export(const Script& script) {
    EventLoop loop;
    const auto server =
        Must(HttpServer::Listen(loop, {"127.0.0.1:0"}, [&](const HttpRequest& request) {
          return script(request.path()).value_or(Serve(request.path()));
        }));
    const std::string kubeconfig = files_.Write("kubeconfig", fmt::format(R"(
      clusters: [{{name: c, cluster: {{server: "http://127.0.0.1:{}"}}}}]
      contexts: [{{name: c, context: {{cluster: c}}}}]
      current-context: c)",
                                                                          server->port()));
    Subprocess run(KstageCommand(
        {"snapshot", "export", "--filter=nodes", "--kubeconfig", kubeconfig, "--path", path_}));
    loop.RunUntil([&] { return run.Wait(0s).has_value(); }, loop.Now() + kPatience);
    return {run.Wait(0s).value_or(-1), run.out(), run.err()};
  }

  ScratchFolder files_;
  std::string path_ = files_.path() / "snapshot.yaml";
};

TEST_F(ScriptedExport, ObeysRetryAfter) {
  int refusals = 0;
  const Finished run = Export([&](std::string_view path) -> std::optional<HttpResponse> {
    if (path != "/api/v1/nodes" || refusals == 10) return std::nullopt;
    ++refusals;
    return HttpResponse{429, {{"retry-after", "0"}}, "too many requests"};
  });
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(refusals, 10);
  EXPECT_TRUE(Contents(path_).contains("name: lone"));
}

TEST_F(ScriptedExport, LeavesAFileThatAnotherHasWrittenMeanwhile) {
  const Finished run = Export([&](std::string_view) {
    files_.Write("snapshot.yaml", "the other's");
    return std::nullopt;
  });
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("snapshot.yaml exists")) << run.err;
  EXPECT_EQ(Contents(path_), "the other's");
}

TEST(SnapshotFile, OffsetsAreTimesOnlyWhereKwokctlOrAHandWroteThemAsSuch) {
  const ScratchFolder files;
  const std::string path = files.Write("snapshot.yaml", R"yaml(
apiVersion: v1
kind: ConfigMap
metadata: {name: exported, creationTimestamp: "$(time-offset-nanosecond -1000000000)"}
data: {note: "at $(time-offset-nanosecond 0)"}
---
apiVersion: example.com/v1
kind: Game
metadata: {name: saved, creationTimestamp: "2020-01-01T00:00:00Z"}
spec: {note: "$(time-offset-nanosecond 0)"}
status: {note: "$(time-offset-nanosecond 0)"}
---
apiVersion: example.com/v1
kind: Game
metadata: {name: written}
spec: {note: "$(time-offset-nanosecond 0)"}
status: {note: "$(time-offset-nanosecond 0)"}
)yaml");
  Diagnostics diagnostics;
  const std::vector<Value> objects =
      ReadSnapshot(path, ParseTime("2025-01-01T00:00:00Z").value(), diagnostics);
  ASSERT_EQ(objects.size(), 3);
  constexpr std::string_view kAsWritten = "$(time-offset-nanosecond 0)";
  EXPECT_EQ(objects[0]["data"]["note"], "at 2025-01-01T00:00:00.000000Z");
  EXPECT_EQ(objects[1]["spec"]["note"], kAsWritten);
  EXPECT_EQ(objects[1]["status"]["note"], kAsWritten);
  EXPECT_EQ(objects[2]["spec"]["note"], kAsWritten);
  EXPECT_EQ(objects[2]["status"]["note"], "2025-01-01T00:00:00.000000Z");
}

}  // namespace
}  // namespace kstage::testing
