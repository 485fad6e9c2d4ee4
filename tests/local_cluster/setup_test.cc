// What the commands of local clusters do before, or without, a running control plane.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/file.h"
#include "cli/kstage.h"
#include "local_cluster/credentials.h"
#include "local_cluster/user_kubeconfig.h"
#include "net/daemon.h"
#include "real/user_home.h"
#include "support/values.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kOthers = R"(apiVersion: v1
clusters:
- cluster:
    server: https://127.0.0.1:1
  name: work
contexts: []
current-context: work
kind: Config
users: []
)";

std::string WriteProgram(const ScratchFolder& folder, const std::string& name,
                         const std::string& script) {
  const std::string path = folder.Write(name, "#!/bin/sh\n" + script + "\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

// A process that runs in a cluster's folder, or names it, is one of that cluster.
int ProcessesOf(const fs::path& folder) {
  int count = 0;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    std::error_code ignored;
    count += fs::read_symlink(process.path() / "cwd", ignored).string().contains(folder.string()) ||
             ReadFile(process.path() / "cmdline").value_or("").contains(folder.string());
  }
  return count;
}

TEST(CreateCluster, RefusesByNameWhatItLacks) {
  const UserHome home;
  const std::string own = home.files().Write(
      "own.yaml", "{apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokctlComponent}");
  const std::string misspelt = home.files().Write("misspelt.yaml", R"(
    {apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokctlConfiguration, options: {etcdPrt: 1}})");
  for (const auto& [flag, said] : std::vector<std::pair<std::string, std::string>>{
           {"--runtime=docker", "runtime \"docker\" is not supported"},
           {"--enable=kueue", "component \"kueue\" is not supported"},
           {"--prometheus-port=9090", "no component prometheus"},
           {"--disable=etcd", "cannot do without the component etcd"},
           {"--kube-apiserver-insecure-port=8080", "needs a certificate"},
           {"--extra-args=etcd", "is not COMPONENT=FLAG=VALUE"},
           {"--extra-args=proxy=a=b", "no component \"proxy\""},
           {"--etcd-binary=/no/such", "/no/such is not a program"},
           {"--etcd-port=70000", "above 65535"},
           {"--pack=fats", "fast"},
           {"--name=../up", "cannot name a cluster"},
           {"--config=" + own, "components of your own"},
           {"--config=" + misspelt, "did you mean \"etcdPort\""}}) {
    const Finished run = home.TryKstage({"create", "cluster", flag});
    EXPECT_EQ(run.exit_code, 1) << flag;
    EXPECT_TRUE(run.err.contains(said)) << run.err;
    EXPECT_FALSE(fs::exists(home.folder())) << flag;
  }
}

TEST(CreateCluster, DryRunShowsFlagsOverVariablesOverFilesAndWritesNothing) {
  const UserHome home;
  SubprocessOptions options = home.options(R"(
    apiVersion: config.kwok.x-k8s.io/v1alpha1
    kind: KwokctlConfiguration
    options:
      etcdPrefix: /from-file
      kubeFeatureGates: File=true
      kubeRuntimeConfig: file=true
      disableKubeScheduler: true
    componentsPatches:
    - name: etcd
      extraArgs: [{key: log-level, value: debug, override: true}]
      extraEnvs: [{name: GOGC, value: "50"}])");
  options.environment["KWOK_KUBE_FEATURE_GATES"] = "Variable=true";
  options.environment["KWOK_KUBE_RUNTIME_CONFIG"] = "variable=true";
  const Finished run =
      Kstage({"--dry-run", "--name=demo", "create", "cluster", "-c", "-", "--nodes=3",
              "--kube-runtime-config=flag=true", "--pack=kubelet", "--controller=pod-probe-marker",
              "--enable-crds=Exec", "--trust-cluster-rules"},
             options);
  ASSERT_EQ(run.err, "");
  for (const char* shown :
       {"--etcd-prefix=/from-file", "--feature-gates=Variable=true", "--runtime-config=flag=true",
        "--log-level=debug", "GOGC=50", "--pack=kubelet", "--controller=pod-probe-marker",
        "--client-ca-file=", "--trust-cluster-rules", "execs.kwok.x-k8s.io", "APIService",
        "ValidatingWebhookConfiguration", "scale node --replicas 3", "context kwok-demo"}) {
    EXPECT_TRUE(run.out.contains(shown)) << shown << " is not in\n" << run.out;
  }
  for (const char* absent : {"File=true", "variable=true", "--log-level=warn", "kube-scheduler "})
    EXPECT_FALSE(run.out.contains(absent)) << absent;
  EXPECT_EQ(Subprocess::Run({"bash", "-n"}, {.input = run.out}).exit_code, 0);
  EXPECT_TRUE(fs::is_empty(home.files().path()));
}

TEST(CreateCluster, TakesProgramsFromFlagsThenPathThenInstallsThemOnce) {
  const UserHome home;
  const ScratchFolder& files = home.files();
  SubprocessOptions options = home.options();
  for (const char* tool :
       {"bash", "uname", "sha256sum", "cut", "mkdir", "flock", "rm", "touch", "ln"}) {
    fs::create_directories(files.path() / "path");
    fs::create_symlink(
        fs::exists(fs::path("/bin") / tool) ? fs::path("/bin") / tool : fs::path("/usr/bin") / tool,
        files.path() / "path" / tool);
  }
  options.environment["PATH"] = files.path() / "path";
  options.environment["KSTAGE_CACHE"] = files.path() / "cache";
  options.environment["INSTALLED"] = WriteProgram(files, "installed", "echo Error: from the cache");
  WriteProgram(files, "path/micromamba", R"(mkdir -p "$6/bin"
    for p in etcd kube-apiserver kube-controller-manager kube-scheduler; do
      ln -s "$INSTALLED" "$6/bin/$p"
    done)");
  const auto create = [&](const std::string& flag) {
    return Kstage({"create", "cluster", flag}, options).err;
  };
  const std::string first = create("--nodes=1");
  EXPECT_TRUE(first.contains("Installing") && first.contains("from the cache")) << first;
  const std::string second = create("--nodes=1");
  EXPECT_TRUE(!second.contains("Installing") && second.contains("from the cache")) << second;
  WriteProgram(files, "path/etcd", "echo Error: from the path");
  EXPECT_TRUE(create("--nodes=1").contains("from the path"));
  EXPECT_TRUE(create("--etcd-binary=" + WriteProgram(files, "named", "echo Error: from the flag"))
                  .contains("from the flag"));
}

TEST(CreateCluster, FailureLeavesNothing) {
  const UserHome home;
  home.files().Write("kubeconfig", kOthers);
  const Finished run =
      home.TryKstage({"create", "cluster", "--extra-args=kube-apiserver=nosuch=1"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("unknown flag: --nosuch")) << run.err;
  EXPECT_FALSE(fs::exists(home.folder()));
  EXPECT_EQ(ProcessesOf(home.folder()), 0);
  EXPECT_EQ(Contents(home.kubeconfig()), kOthers);
}

TEST(CreateCluster, InterruptionLeavesNothing) {
  const UserHome home;
  for (const int signal : {SIGINT, SIGKILL}) {
    Subprocess create(KstageCommand({"create", "cluster"}), home.options());
    ASSERT_TRUE(Eventually([&] { return fs::exists(home.folder() / "pids/kube-apiserver.pid"); }));
    EXPECT_GT(ProcessesOf(home.folder()), 1);
    create.Signal(signal);
    EXPECT_EQ(create.Wait(), signal == SIGINT ? 1 : 128 + SIGKILL);
    EXPECT_TRUE(Eventually([&] { return !fs::exists(home.folder()); }));
    EXPECT_EQ(ProcessesOf(home.folder()), 0);
    EXPECT_FALSE(fs::exists(home.kubeconfig()));
  }
}

TEST(ClusterFolder, OfAnotherFormatVersionIsLeftAlone) {
  const UserHome home;
  home.files().Write("state/clusters/kwok/cluster.yaml", "formatVersion: 3\n");
  for (const char* verb : {"create", "start", "stop", "delete"}) {
    const Finished run = home.TryKstage({verb, "cluster"});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_TRUE(run.err.contains("has format version 3")) << run.err;
  }
  EXPECT_EQ(Contents(home.folder() / "cluster.yaml"), "formatVersion: 3\n");
}

TEST(Daemon, StalePidFileKillsNoOtherProcess) {
  const ScratchFolder folder;
  const Daemon daemon(folder.path() / "x.pid");
  Must(daemon.Start({.command = {"/bin/sleep", "600"}, .folder = "/"}, folder.path() / "log"));
  const std::string birth = Contents(folder.path() / "x.pid.birth");
  Must(daemon.Stop(0s));
  // As if its pid had passed to a process that started at another time.
  Subprocess bystander({"sleep", "600"});
  folder.Write("x.pid", fmt::format("{}\n", bystander.pid()));
  folder.Write("x.pid.birth",
               fmt::format("{} 1{}", bystander.pid(), birth.substr(birth.rfind(' '))));
  EXPECT_EQ(daemon.pid(), std::nullopt);
  Must(daemon.Stop(0s));
  bystander.Signal(SIGTERM);
  EXPECT_EQ(bystander.Wait(), 128 + SIGTERM);
}

TEST(UserKubeconfig, IsChangedOnlyUnderKubectlsLockAndKeepsTheRest) {
  const ScratchFolder folder;
  const std::string file = folder.Write("config", kOthers);
  const std::string lock = folder.Write("config.lock", "");
  // Its holder makes a change of its own, which must not be lost.
  const std::jthread holder([&] {
    Subprocess::Run(
        {"sh", "-c", R"(echo 'preferences: {colors: true}' >>"$0"; rm "$1")", file, lock});
  });
  Must(AddToKubeconfig(file, KubeconfigOf("ours", "https://127.0.0.1:2", "ca", "ours", {})));
  const Value both = Yaml(Contents(file));
  EXPECT_EQ(both["clusters"].size(), 2);
  EXPECT_EQ(both["current-context"], "ours");
  Must(RemoveFromKubeconfig(file, "ours", "https://127.0.0.1:3"));
  EXPECT_EQ(Yaml(Contents(file)), both);
  Must(RemoveFromKubeconfig(file, "ours", "https://127.0.0.1:2"));
  EXPECT_EQ(Yaml(Contents(file)),
            Yaml(kOthers).With("current-context", "").WithPath({"preferences", "colors"}, true));
  EXPECT_FALSE(fs::exists(lock));
}

TEST(Help, OfEveryCommandHasAnExample) {
  int commands = 0;
  for (const std::string_view line : absl::StrSplit(Kstage({"--help"}).out, '\n')) {
    if (!line.starts_with("  ")) continue;
    const std::string name(line.substr(2, line.find("  ", 2) - 2));
    // These two hand all that follows to the real program.
    if (name == "kubectl" || name == "etcdctl") continue;
    Words words = absl::StrSplit(name, ' ');
    words.emplace_back("--help");
    const std::string help = Kstage(words).out;
    EXPECT_TRUE(help.substr(std::min(help.find("Example"), help.size())).contains(name)) << help;
    ++commands;
  }
  EXPECT_GE(commands, 20);
}

TEST(Completion, OffersCommandsFlagsAndValuesInBash) {
  const std::string script = Kstage({"completion", "bash"}).out;
  const auto offered = [&](const std::string& line) {
    return Subprocess::Run({"bash"}, {.input = fmt::format(R"({}
      COMP_WORDS=(kstage {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
      _kstage; echo -n "${{COMPREPLY[*]}}")",
                                                           script, line)})
        .out;
  };
  EXPECT_EQ(offered("sna"), "snapshot");
  EXPECT_EQ(offered("--name get snapshot ''"), "export restore save");
  EXPECT_EQ(offered("create cluster --nodes"), "--nodes");
  EXPECT_EQ(offered("create cluster --pack kub"), "kubelet");
  EXPECT_EQ(offered("get clusters -o ''"), "name wide");
}

}  // namespace
}  // namespace kstage::testing
