// What an embedded cluster keeps from one process to the next.
#include <gtest/gtest.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include <csignal>

#include "base/file.h"
#include "real/connected_user.h"
#include "real/user_home.h"
#include "served/serving.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

class Persistence : public ::testing::Test {
 protected:
  Persistence() { home_.Kstage({"create", "cluster", "--runtime=embedded", "--nodes=1"}); }

  fs::path file() const { return home_.folder() / "objects.db"; }

  void Kill() const {
    kill(home_.PidOf("kube-apiserver"), SIGKILL);
    ASSERT_TRUE(Eventually(
        [&] { return home_.Kstage({"get", "clusters", "-o=wide"}).contains("Stopped"); }));
  }

  // No file of the server's can be written beyond that size.
  void LimitFiles(rlim_t bytes) const {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    ASSERT_EQ(prlimit(home_.PidOf("kube-apiserver"), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  void ExecuteSql(const std::string& sql) const {
    sqlite3* database = nullptr;
    sqlite3_open(file().c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    sqlite3_close(database);
  }

  // Their names sort as their numbers do.
  static ApiResult<Value> CreateNumbered(ConnectedUser& user, size_t number, size_t bytes = 1) {
    const Value object = Value::Object({{"apiVersion", "v1"}, {"kind", "Secret"}})
                             .WithPath({"metadata", "name"}, fmt::format("s{:08}", number))
                             .WithPath({"stringData", "filling"}, std::string(bytes, 'x'));
    return user.session.Send({.verb = Request::Verb::kCreate,
                              .resource = Must(user.session.Resolve({"v1", "Secret"})),
                              .ns = "default",
                              .body = object});
  }

  std::vector<Value> Numbered() const {
    return Must(ConnectedUser(home_.kubeconfig()).session.List({"v1", "Secret"}, "default"));
  }

  // Gives the objects that were accepted before the first refusal.
  std::vector<Value> FillTheDisk() const {
    ConnectedUser user(home_.kubeconfig());
    std::vector<Value> accepted;
    LimitFiles(4 << 20);
    ApiResult<Value> answer;
    EXPECT_TRUE(Eventually([&] {
      answer = CreateNumbered(user, accepted.size(), 500'000);
      if (answer) accepted.push_back(*answer);
      return !answer;
    }));
    EXPECT_TRUE(!answer && answer.error().message.contains("cannot save its objects"));
    return accepted;
  }

  UserHome home_;
};

uint64_t VersionOf(const Value& object) {
  return std::stoull(std::string(ObjectView(object).resource_version().str()));
}

bool IsPrefix(const std::vector<Value>& part, const std::vector<Value>& whole) {
  return part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin());
}

TEST_F(Persistence, StopLosesNothing) {
  home_.Kubectl({"apply", "--server-side", "-f", "-"},
                fmt::format("{}---{}", kGameCrd, kWebDeployment));
  home_.Kubectl({"rollout", "status", "deployment/web"});
  home_.Kubectl({"expose", "deployment/web", "--port=80"});
  home_.Kubectl({"apply", "-f", "-"}, std::string(kChess));
  home_.Kubectl({"create", "configmap", "removed"});
  const std::string token = home_.Kubectl({"create", "token", "default"});
  const Words everything{"get", "ns,crds,games,deploy,rs,pods,svc,sa,clusterroles", "-A", "-o=yaml",
                         "--show-managed-fields"};
  const std::string before = home_.Kubectl(everything);
  ConnectedUser user(home_.kubeconfig());
  Must(user.session.Delete({"v1", "ConfigMap"}, {"default", "removed"}));
  const Value last = Must(CreateNumbered(user, 0));

  home_.Kstage({"stop", "cluster"});
  home_.Kstage({"start", "cluster"});
  EXPECT_EQ(home_.Kubectl(everything), before);
  EXPECT_EQ(Numbered(), std::vector{last});
  EXPECT_EQ(home_.TryKubectl({"get", "configmap/removed"}).exit_code, 1);
  EXPECT_FALSE(home_.Kstage({"logs", "kube-apiserver"}).contains("not stopped in order"));
  EXPECT_EQ(
      home_.Kubectl(
          {"create", "-f", "-", "-o=jsonpath={.status.user.username}"},
          "apiVersion: authentication.k8s.io/v1\nkind: TokenReview\nspec:\n  token: " + token),
      "system:serviceaccount:default:default");
  home_.Kubectl({"delete", "deployment/web"});
  EXPECT_TRUE(Eventually([&] { return home_.Kubectl({"get", "rs,pods", "-o=name"}).empty(); }));
}

TEST_F(Persistence, KillInMidBurstLeavesOneRecentInstantAndNoVersionIsUsedTwice) {
  ConnectedUser user(home_.kubeconfig());
  std::vector<Value> written;
  std::vector<Time> asked;
  std::vector<Time> answered;
  while (asked.empty() || asked.back() < asked.front() + 2s) {
    asked.push_back(user.loop.SteadyNow());
    written.push_back(Must(CreateNumbered(user, written.size())));
    answered.push_back(user.loop.SteadyNow());
  }
  Kill();
  home_.Kstage({"start", "cluster"});
  const std::vector<Value> kept = Numbered();
  EXPECT_TRUE(IsPrefix(kept, written));
  EXPECT_GE(std::ssize(kept),
            std::ranges::lower_bound(answered, asked.back() - 1s) - answered.begin());

  // The second process is killed before it has saved this.
  ConnectedUser second(home_.kubeconfig());
  const uint64_t next = VersionOf(Must(CreateNumbered(second, written.size())));
  EXPECT_GT(next, VersionOf(written.back()));
  Kill();
  home_.Kstage({"start", "cluster"});
  ConnectedUser third(home_.kubeconfig());
  EXPECT_GT(VersionOf(Must(CreateNumbered(third, written.size() + 1))), next);
  home_.Kubectl({"run", "after", "--image=none"});
  home_.Kubectl({"wait", "--for=condition=Ready", "pod/after"});
}

TEST_F(Persistence, FullDiskRefusesWritesUntilThereIsRoomAndLosesNothing) {
  std::vector<Value> accepted = FillTheDisk();
  EXPECT_TRUE(Numbered() == accepted);
  EXPECT_TRUE(home_.Kstage({"logs", "kube-apiserver"}).contains("cannot save its objects"));
  LimitFiles(RLIM_INFINITY);
  ConnectedUser user(home_.kubeconfig());
  EXPECT_TRUE(Eventually([&] { return CreateNumbered(user, accepted.size()).has_value(); }));
  Kill();
  home_.Kstage({"start", "cluster"});
  EXPECT_TRUE(IsPrefix(accepted, Numbered()));
}

TEST_F(Persistence, StopOnAFullDiskSaysSoAndSpoilsNothing) {
  home_.Kubectl({"create", "configmap", "early"});
  home_.Kstage({"stop", "cluster"});
  home_.Kstage({"start", "cluster"});
  const std::vector<Value> accepted = FillTheDisk();
  const Finished stop = home_.TryKstage({"stop", "cluster"});
  EXPECT_EQ(stop.exit_code, 1);
  EXPECT_TRUE(stop.err.contains("could not save its last changes")) << stop.err;
  home_.Kstage({"start", "cluster"});
  home_.Kubectl({"get", "configmap/early"});
  EXPECT_TRUE(IsPrefix(Numbered(), accepted));
  ConnectedUser user(home_.kubeconfig());
  EXPECT_GT(VersionOf(Must(CreateNumbered(user, accepted.size()))), VersionOf(accepted.back()));
}

TEST_F(Persistence, FileOfTheFirstFormatOpens) {
  home_.Kstage({"stop", "cluster"});
  fs::remove(file());
  ExecuteSql(Contents("tests/served/objects-format-1.sql"));
  home_.Kstage({"start", "cluster"});
  EXPECT_EQ(home_.Kubectl(
                {"get", "game/chess",
                 "-o=jsonpath={.metadata.uid} {.metadata.resourceVersion} {..manager} {.spec}"}),
            R"(7e76d566-1bc3-49d1-9e10-42aebf80b5a1 156 kubectl {"players":2})");
  ConnectedUser user(home_.kubeconfig());
  EXPECT_GT(VersionOf(Must(CreateNumbered(user, 0))), 156);
}

TEST_F(Persistence, FileOfAnotherFormatOrOfNoneIsLeftAlone) {
  const auto refusal = [&] {
    const std::string before = Contents(file());
    const Finished start = home_.TryKstage({"start", "cluster"});
    EXPECT_EQ(start.exit_code, 1);
    EXPECT_TRUE(Contents(file()) == before);
    return start.err;
  };
  home_.Kstage({"stop", "cluster"});
  ExecuteSql("UPDATE objects SET json = '{' WHERE kind = 'Node'");
  EXPECT_TRUE(refusal().contains("objects.db is damaged"));
  ExecuteSql("PRAGMA user_version = 2");
  EXPECT_TRUE(refusal().contains("objects.db has format version 2"));
  Must(WriteFile(file(), std::string(4096, 'x')));
  EXPECT_TRUE(refusal().contains("objects.db: file is not a database"));
}

}  // namespace
}  // namespace kstage::testing
