// Clusters whose programs, versions or flags are not the usual ones.
#include <gtest/gtest.h>

#include <cstdlib>

#include "cli/kstage.h"
#include "local_cluster/release.h"
#include "net/reserved_port.h"
#include "real/user_home.h"
#include "support/values.h"
#include "value/yaml.h"

namespace kstage::testing {
namespace {

std::string CaseFile(const std::string& name) {
  return "tests/local_cluster/cases/" + name + ".yaml";
}

std::string Script(const ScratchFolder& folder, const std::string& name, const std::string& text) {
  const std::string path = folder.Write(name, "#!/bin/sh\n" + text + "\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

TEST(UnusualCluster, IsReadyWhereverItsComponentsListenAndWhateverPathsTheyOpen) {
  const UserHome home;
  std::vector<ReservedPort> ports;
  while (ports.size() < 4) ports.push_back(Must(ReservedPort::Reserve()));
  const std::string patch = Contents(CaseFile("scheduler-port-patch"));
  const std::string kwok = Script(home.files(), "kwok", "echo kwok version v0.7.0");
  const Finished run = home.TryKstage(
      {"create", "cluster", "--nodes=1", "--timeout=55s", "-c", "-", "-c",
       CaseFile("logs-dev-null"), "--enable=metrics-server", "--embed-certs=false",
       "--kwok-controller-binary=" + kwok,
       "--extra-args=kube-scheduler=authorization-always-allow-paths=/none",
       fmt::format("--extra-args=kube-apiserver=secure-port={}", ports[1].number()),
       "--extra-args=etcd=listen-client-urls=" + ports[2].https_url(),
       "--extra-args=kwok-controller=server-address=" + ports[3].address()},
      std::string(patch).replace(patch.find("18259"), 5, std::to_string(ports[0].number())));
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(run.err.contains("is KWOK's own controller, and is ignored")) << run.err;
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("6/6"));
  const Value kubeconfig = Yaml(Contents(home.kubeconfig()));
  EXPECT_EQ(kubeconfig["clusters"].at(0)["cluster"],
            Value::Object({{"server", ports[1].https_url()},
                           {"certificate-authority", (home.folder() / "pki/ca.crt").string()}}));
  EXPECT_EQ(kubeconfig["users"].at(0)["user"]["client-key"],
            (home.folder() / "pki/admin.key").string());

  home.Kstage({"scale", "pod"});
  home.Kubectl({"wait", "--for=condition=Ready", "pod/pod-000000"});
  EXPECT_EQ(home.Kubectl({"logs", "pod-000000"}), "");
  const auto top = [&] { return home.TryKubectl({"top", "pod"}).out; };
  EXPECT_TRUE(Eventually([&] { return top().contains(" 1m ") && top().contains(" 1Mi"); }))
      << top();
  home.Kubectl({"annotate", "pod/pod-000000", "kwok.x-k8s.io/usage-cpu=70m"});
  EXPECT_TRUE(Eventually([&] { return top().contains(" 70m ") && top().contains(" 1Mi"); }))
      << top();
}

TEST(UnusualCluster, WithoutTheAccountControllerTakesPods) {
  const UserHome home;
  const Finished run = home.TryKstage({"create", "cluster", "--nodes=1", "--timeout=55s", "-c",
                                       CaseFile("kcm-without-account-controller")});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_FALSE(run.err.contains("warning")) << run.err;
  EXPECT_TRUE(home.Kstage({"get", "clusters", "-o=wide"}).contains("5/5"));
  home.Kstage({"scale", "pod", "--param", R"(.nodeName="node-000000")"});
  home.Kubectl({"wait", "--for=condition=Ready", "pod/pod-000000"});
}

TEST(UnusualCluster, ThatCouldNotBeReachedIsRefusedAtOnce) {
  const UserHome home;
  for (const auto& [patch, said] : std::vector<std::pair<std::string, std::string>>{
           {"kube-apiserver=bind-address=127.0.0.2", "must be reachable at 127.0.0.1"},
           {"kube-scheduler=secure-port=high", "names no port"}}) {
    const Finished run =
        home.TryKstage({"create", "cluster", "--dry-run", "--extra-args=" + patch});
    EXPECT_EQ(run.exit_code, 1);
    EXPECT_TRUE(run.err.contains(said)) << run.err;
  }
}

TEST(Programs, GetTheFlagsOfTheirVersions) {
  const UserHome home;
  const auto flags = [&](const std::string& etcd, const std::string& kubernetes) {
    const std::string script =
        home.Kstage({"create", "cluster", "--dry-run",
                     "--etcd-binary=" + Script(home.files(), "etcd", "echo etcd Version: " + etcd),
                     "--kube-apiserver-binary=" +
                         Script(home.files(), "server", "echo Kubernetes v" + kubernetes)});
    std::string found;
    for (const char* flag :
         {"--experimental-watch-progress", "--watch-progress", "WatchList=false"}) {
      if (script.contains(flag)) found += fmt::format("{};", flag);
    }
    return found;
  };
  EXPECT_EQ(flags("3.4.9", "1.25.3"), "");
  EXPECT_EQ(flags("3.4.16", "1.34.3"), "--experimental-watch-progress;WatchList=false;");
  EXPECT_EQ(flags("3.4.31", "1.34.3"), "--experimental-watch-progress;");
  EXPECT_EQ(flags("3.5.12", "1.34.3"), "--experimental-watch-progress;WatchList=false;");
  EXPECT_EQ(flags("3.5.13", "1.34.3"), "--experimental-watch-progress;");
  EXPECT_EQ(flags("3.7.0", "1.36.1"), "--watch-progress;");
}

TEST(Release, NearestIsOfTheSameSeries) {
  const std::vector<Release> offered{{1, 30, 1}, {1, 30, 5}, {1, 30, 10}, {1, 31, 0}};
  const auto nearest = [&](std::string_view wanted) {
    return NearestRelease(Release::Parse(wanted).value(), offered).value_or(Release()).ToString();
  };
  EXPECT_EQ(nearest("1.30"), "1.30.10");
  EXPECT_EQ(nearest("v1.30.2"), "1.30.1");
  EXPECT_EQ(nearest("1.30.3"), "1.30.5");
  EXPECT_EQ(nearest("1.3"), "0.0");
}

// Its micromamba offers three releases, whose programs tell their version, and otherwise fail with
// it.
TEST(Programs, OfTheWantedVersionAreInstalledOnceOrElseNoClusterIsMade) {
  const UserHome home;
  SubprocessOptions options = home.options();
  options.environment["KSTAGE_CACHE"] = home.files().path() / "cache";
  options.environment["PATH"] =
      fmt::format("{}/bin:{}", home.files().path().string(), std::getenv("PATH"));
  Script(home.files(), "bin/micromamba", R"sh(
    if [ "$1" = search ]; then
      echo '{"result": {"pkgs": [{"version": "1.30.3"}, {"version": "1.30.9"}, {"version": "1.32.2"}]}}'
      exit
    fi
    version=$(sed -n 's/.*kubernetes-server==//p' "$8")
    mkdir -p "$6/bin"
    for name in kube-apiserver kube-controller-manager kube-scheduler kubectl; do
      printf '#!/bin/sh\necho Error: this is v%s\n[ "$1" = --version ]\n' "$version" >"$6/bin/$name"
      chmod +x "$6/bin/$name"
    done)sh");
  const auto fails_with = [&](const std::string& flag, std::initializer_list<const char*> texts) {
    const Finished run = Kstage({"create", "cluster", flag}, options);
    EXPECT_EQ(run.exit_code, 1);
    for (const char* text : texts)
      EXPECT_TRUE(run.err.contains(text)) << text << " is not in\n" << run.err;
  };
  fails_with("--kube-version=v1.30.4",
             {"nearest patch runs: 1.30.3", "Installing", "this is v1.30.3"});
  fails_with("--kube-version=1.31", {"has no Kubernetes 1.31, only 1.30, 1.32"});
  fails_with("--kube-version=1.20", {"too old"});
  fails_with("--kube-version=latest", {"is not one such as"});
  Script(home.files(), "bin/micromamba", "exit 1");
  fails_with("--kube-version=1.32", {"cannot be searched"});
  options.environment["KWOK_KUBE_VERSION"] = "v1.30.4";
  fails_with("--nodes=1", {"this is v1.30.3"});
  fails_with("--kube-apiserver-binary=kube-apiserver", {"1.30.4 is wanted, but"});
}

TEST(KwokctlConfiguration, WhatKwokctlWritesOrDropsIsOnlyAWarning) {
  const UserHome home;
  const std::string more = home.files().Write("more.yaml", R"(
apiVersion: config.kwok.x-k8s.io/v1alpha1
kind: KwokctlConfiguration
options:
  etcdBinaryTar: https://downloads.invalid/etcd.tar.gz
  kubeApiserverBinary: https://downloads.invalid/v1.99.1/kube-apiserver
---
{apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokConfiguration, options: {kubeApiserverPort: 1}}
)");
  const Finished run =
      home.TryKstage({"create", "cluster", "--dry-run", "-c", CaseFile("stray-option"), "-c",
                      CaseFile("config-view-dump"), "-c", more});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  for (const char* said :
       {"field \"manageAllNodes\" is ignored", "field \"kubeApiserverPort\" is ignored",
        "config-view-dump.yaml:4:3: warning: this address is ignored"}) {
    EXPECT_TRUE(run.err.contains(said)) << run.err;
  }
  EXPECT_TRUE(run.out.contains("# Install Kubernetes 1.99.1")) << run.out;
}

TEST(ConfigView, MergesFilesAndVariablesIntoAFileThatMeansTheSame) {
  const UserHome home;
  SubprocessOptions options = home.options(R"(
{apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokctlConfiguration, options: {etcdPort: 1, etcdPrefix: /a}}
---
{apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokConfiguration, options: {cidr: 10.1.0.0/16}}
---
{apiVersion: config.kwok.x-k8s.io/v1alpha1, kind: KwokctlConfiguration, options: {etcdPort: 2}}
)");
  options.environment["KWOK_KUBE_VERSION"] = "1.32";
  const std::string text =
      Kstage({"config", "view", "-c", "-", "-c", CaseFile("scheduler-port-patch"), "-c",
              CaseFile("logs-dev-null")},
             options)
          .out;
  const std::vector<YamlDocument> documents = Must(ParseYamlStream(text));
  ASSERT_EQ(documents.size(), 3);
  const Value& merged = documents[0].value["options"];
  EXPECT_EQ(Value::Array({merged["etcdPort"], merged["etcdPrefix"], merged["kubeVersion"],
                          merged["runtime"]}),
            Yaml("[2, /a, v1.32, binary]"));
  EXPECT_EQ(documents[0].value["componentsPatches"].size(), 1);
  EXPECT_EQ(documents[1].value["options"]["cidr"], "10.1.0.0/16");
  EXPECT_EQ(documents[2].value["kind"], "ClusterLogs");
  EXPECT_EQ(home.Kstage({"config", "view", "-c", "-"}, text), text);
}

}  // namespace
}  // namespace kstage::testing
