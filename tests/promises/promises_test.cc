// What users have of an earlier release goes on working. The folder beside this file is named after
// that release's commit, and holds what it printed, saved or accepted. Never change those files.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "cli/kstage.h"
#include "real/user_home.h"
#include "support/files.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

std::string Released(std::string_view file) {
  return fs::absolute("tests/promises/1114fe1") / file;
}

TEST(Promises, EachCommandStillHasItsFlags) {
  const Value commands = Yaml(Contents(Released("flags.yaml")));
  ASSERT_FALSE(commands.empty());
  for (const auto& [command, flags] : commands.members()) {
    const Finished help = Kstage(absl::StrSplit(fmt::format("{} --help", command), ' '));
    EXPECT_EQ(help.exit_code, 0) << command;
    const std::set<std::string> words = absl::StrSplit(help.out, absl::ByAnyChar(" ,\n"));
    for (const Value& flag : flags.items())
      EXPECT_TRUE(words.contains(std::string(flag.str()))) << command << " " << flag.str();
  }
}

TEST(Promises, StagesAndScenariosStillHaveTheirFields) {
  const auto member = [](const Value& schema, std::string_view name) {
    return (schema.has("items") ? schema["items"] : schema)["properties"][name];
  };
  const Value kinds = Yaml(Contents(Released("fields.yaml")));
  for (const char* kind : {"stage", "scenario"}) {
    const Value root = Json(Kstage({"check", "--schema", kind}).out);
    ASSERT_FALSE(kinds[kind].empty());
    for (const auto& [path, fields] : kinds[kind].members()) {
      Value schema = root;
      for (const std::string_view name : absl::StrSplit(path, '.')) schema = member(schema, name);
      for (const Value& field : fields.items())
        EXPECT_TRUE(member(schema, field.str()).is_object()) << path << "." << field.str();
    }
  }
}

TEST(Promises, AScenarioPassesAndSaysTheSame) {
  const Finished run = Kstage({"test", Released("scenario.yaml")});
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(run.out, Contents(Released("scenario.txt")));
}

TEST(Promises, ASnapshotIsRestoredWholeOnEitherRuntime) {
  const std::vector<YamlDocument> saved =
      Must(ParseYamlStream(Contents(Released("snapshot.yaml"))));
  ASSERT_EQ(saved.size(), 16);
  for (const char* runtime : {"--runtime=binary", "--runtime=embedded"}) {
    const UserHome home;
    home.Kstage({"create", "cluster", runtime, "--disable", "kwok-controller"});
    home.Kstage({"snapshot", "restore", "--path", Released("snapshot.yaml")});
    const Value list = Json(home.Kubectl({"get", "-f", Released("snapshot.yaml"), "-o", "json"}));
    ASSERT_EQ(list["items"].size(), saved.size());
    for (size_t i = 0; i < saved.size(); ++i) {
      const Value& was = saved[i].value;
      const Value& is = list["items"].at(i);
      SCOPED_TRACE(fmt::format("{} {}", runtime, ToJson(was["metadata"])));
      EXPECT_EQ(is["spec"], was["spec"]);
      EXPECT_EQ(is["data"], was["data"]);
      EXPECT_EQ(is["status"]["podIP"], was["status"]["podIP"]);
      EXPECT_EQ(is["metadata"]["ownerReferences"].size(),
                was["metadata"]["ownerReferences"].size());
    }
  }
}

// Keys, etcd's data and ports cannot be kept in a repository, so they come from a new cluster.
void TurnIntoReleasedFolder(const UserHome& home) {
  const Value record = Yaml(Contents(home.folder() / "cluster.yaml"));
  const std::set<std::string> files = absl::StrSplit(Contents(Released("files.txt")), '\n');
  for (const char* folder : {".", "pki"}) {
    for (const fs::directory_entry& file : fs::directory_iterator(home.folder() / folder)) {
      if (file.is_regular_file() && !files.contains(fs::relative(file, home.folder())))
        fs::remove(file);
    }
  }
  std::vector<std::pair<std::string, std::string>> words{
      {"$FOLDER", home.folder()},
      {"$KUBECONFIG", home.kubeconfig()},
      {"$PROGRAMS", fs::path(record["components"].at(1)["program"].str()).parent_path()},
      {"$AUTHORITY", std::string(record["registrations"].at(1)["spec"]["caBundle"].str())}};
  for (size_t i = 0; i < record["ports"].size(); ++i)
    words.emplace_back(fmt::format("$PORT{}", i), ToJson(record["ports"].at(i)));
  home.files().Write("state/clusters/kwok/cluster.yaml",
                     absl::StrReplaceAll(Contents(Released("cluster.yaml")), words));
}

TEST(Promises, AClusterFolderStartsWithItsObjectsAndRunsPods) {
  const UserHome home;
  home.Kstage({"create", "cluster", "--nodes", "1"});
  home.Kubectl({"create", "configmap", "kept", "--from-literal=colour=blue"});
  home.Kstage({"stop", "cluster"});
  TurnIntoReleasedFolder(home);

  home.Kstage({"start", "cluster"});
  EXPECT_EQ(home.Kubectl({"get", "configmap/kept", "-o", "jsonpath={.data.colour}"}), "blue");
  home.Kubectl({"run", "web", "--image=web:1"});
  home.Kubectl({"wait", "--for=condition=Ready", "pod/web", "--timeout=50s"});
  EXPECT_EQ(home.Kstage({"get", "clusters"}), "kwok\n");
}

}  // namespace
}  // namespace kstage::testing
