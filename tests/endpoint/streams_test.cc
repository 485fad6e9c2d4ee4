#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "endpoint/site.h"
#include "net/tcp.h"

namespace kstage::testing {
namespace {

void Append(const std::string& path, std::string_view stream, std::string_view text) {
  std::ofstream(path, std::ios::app) << fmt::format("2025-01-01T00:00:00Z {} F {}\n", stream, text);
}

// Every byte value, and more than any buffer on the way holds.
std::string LargeText() {
  std::string text(size_t{5} << 20, '\0');
  for (size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>(i + i / 257);
  return text;
}

// A file for a command to write a process's number to.
class PidFile {
 public:
  std::string path() const { return path_; }
  pid_t Read() const {
    site().Eventually([&] { return Contents(path_).ends_with('\n'); });
    return std::stoi(Contents(path_));
  }
  bool Ends() const {
    return site().Eventually([pid = Read()] { return !Runs(pid); });
  }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_.Write("pid", "");
};

Words Shell(const std::string& script, const std::string& flag = "--quiet") {
  return {"exec", flag, "-n", "files", "own", "--", "sh", "-c", script};
}

class EachRule : public ::testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  const std::string& ns_ = std::get<0>(GetParam());
  const std::string& pod_ = std::get<1>(GetParam());
  std::string who_ = ns_ + "-" + pod_;
};

INSTANTIATE_TEST_SUITE_P(From, EachRule,
                         ::testing::Combine(::testing::Values("files", "live"),
                                            ::testing::Values("own", "any")),
                         [](const auto& run) {
                           return std::get<0>(run.param) + "_" + std::get<1>(run.param);
                         });

TEST_P(EachRule, ServesItsStream) {
  EXPECT_TRUE(site().Kubectl({"logs", "-n", ns_, pod_}).out.starts_with(who_ + "\n"));
  EXPECT_EQ(site().Kubectl({"exec", "-n", ns_, pod_, "--", "printenv", "WHO"}).out, who_ + "\n");
  const Forwarding forwarding(ns_, pod_, 80);
  EXPECT_TRUE(Brings(*forwarding.Connect(), who_ + "\n"));

  Subprocess attached(site().KubectlCommand({"attach", "-n", ns_, pod_}));
  const std::string log = site().folder().path() / (who_ + ".log");
  EXPECT_TRUE(site().Eventually([&] {
    Append(log, "stdout", "new");
    Append(log, "stderr", "trouble");
    return attached.out().contains("new\n") && attached.err().contains("trouble\n");
  })) << attached.err();
  EXPECT_FALSE(attached.out().contains(who_) || attached.out().contains("trouble"));
}

TEST(Rules, APodsOwnRuleAloneDecidesForAsLongAsItExists) {
  site().AddPod("choosy", "spec: {containers: [{name: a, image: a}, {name: b, image: b}]}");
  const auto log = [](const std::string& text) {
    return site().folder().Write(text, "2025-01-01T00:00:00Z stdout F " + text + "\n");
  };
  const auto logs = [](const std::string& container) {
    return site().Kubectl({"logs", "choosy", "-c", container});
  };
  EXPECT_TRUE(logs("a").err.contains("has no Logs or ClusterLogs rule for its container \"a\""));

  site().AddRule(Rule("ClusterLogs", "choosy",
                      fmt::format(R"({{selector: {{matchNames: [choosy]}},
      logs: [{{logsFile: {}}}, {{containers: [b], logsFile: {}}}]}})",
                                  log("general"), log("named"))),
                 "/containerLogs/default/choosy/a");
  EXPECT_EQ(logs("a").out, "general\n");
  EXPECT_EQ(logs("b").out, "named\n");

  site().world().Apply(Yaml(
      Rule("Logs", "default/choosy", "logs: [{containers: [a], logsFile: " + log("own") + "}]")));
  EXPECT_TRUE(site().Eventually([&] { return logs("a").out == "own\n"; }));
  EXPECT_EQ(logs("b").exit_code, 1);
  site().world().Delete({"kwok.x-k8s.io/v1alpha1", "Logs"}, "choosy");
  EXPECT_TRUE(site().Eventually([&] { return logs("b").out == "named\n"; }));
}

// A pod of that name, whose logs are NAME.log and NAME.old. Returns the path of the former.
std::string AddLoggingPod(const std::string& name, std::string_view text) {
  std::string log = site().folder().Write(name + ".log", text);
  site().AddPod(name);
  site().AddRule(
      Rule("Logs", "default/" + name,
           fmt::format("logs: [{{logsFile: {0}/{1}.log, previousLogsFile: {0}/{1}.old}}]",
                       site().folder().path().string(), name)),
      "/containerLogs/default/" + name + "/app");
  return log;
}

TEST(Logs, HeedTheFlagsOfKubectl) {
  AddLoggingPod("talker", R"(2025-01-01T00:00:01Z stdout P o
2025-01-01T00:00:01Z stdout F ne
not a log's line
2025-01-01T00:00:02.5Z stderr F two
2200-01-01T00:00:00Z stdout F three
)");
  site().folder().Write(
      "talker.old", R"({"log": "before\n", "stream": "stdout", "time": "2024-01-01T00:00:00Z"})");
  const auto logs = [](Words flags) {
    flags.insert(flags.begin(), {"logs", "talker"});
    const Finished run = site().Kubectl(flags);
    return run.out + run.err;
  };
  EXPECT_EQ(logs({}), "one\ntwo\nthree\n");
  EXPECT_EQ(logs({"--tail=2"}), "two\nthree\n");
  EXPECT_EQ(logs({"--tail=0"}), "");
  EXPECT_EQ(logs({"--limit-bytes=5", "-f"}), "one\nt");
  EXPECT_EQ(logs({"--since=1h"}), "three\n");
  EXPECT_EQ(logs({"--since-time=2025-01-01T00:00:02Z"}), "two\nthree\n");
  EXPECT_EQ(logs({"--timestamps"}),
            "2025-01-01T00:00:01.000000000Z one\n2025-01-01T00:00:02.500000000Z two\n"
            "2200-01-01T00:00:00.000000000Z three\n");
  EXPECT_EQ(logs({"--previous", "-f"}), "before\n");
}

TEST(Logs, AreFollowedWhileTheFileGrowsAndIsReplaced) {
  const std::string log = AddLoggingPod("followed", "2025-01-01T00:00:00Z stdout F first\n");
  Subprocess kubectl(site().KubectlCommand({"logs", "-f", "followed"}));
  ASSERT_TRUE(kubectl.WaitForOutput("first\n")) << kubectl.err();
  Append(log, "stdout", "second");
  ASSERT_TRUE(kubectl.WaitForOutput("second\n"));
  std::filesystem::rename(log, log + ".1");
  Append(log, "stdout", "third");
  EXPECT_TRUE(kubectl.WaitForOutput("third\n"));
  EXPECT_EQ(kubectl.out(), "first\nsecond\nthird\n");
}

TEST(Logs, ALongOneArrivesWhole) {
  std::string file, expected;
  for (int i = 0; i < 100'000; ++i) {
    file += fmt::format("2025-01-01T00:00:00Z stdout F line {}\n", i);
    expected += fmt::format("line {}\n", i);
  }
  AddLoggingPod("long", file);
  EXPECT_TRUE(site().Kubectl({"logs", "long"}).out == expected);
  EXPECT_TRUE(site().Kubectl({"logs", "long", "--tail=20000"}).out ==
              expected.substr(expected.find("line 80000")));
}

TEST(Logs, AFileThatIsNoLogIsAnErrorAndStaysUnread) {
  AddLoggingPod("plain", "a secret\n");
  const Finished plain = site().Kubectl({"logs", "plain"});
  EXPECT_TRUE(plain.err.contains("plain.log is not a container's log")) << plain.err;
  EXPECT_FALSE((plain.out + plain.err).contains("secret"));
  const Finished previous = site().Kubectl({"logs", "plain", "-p"});
  EXPECT_TRUE(previous.err.contains("plain.old: no such file")) << previous.err;
}

// How kubectl reaches the API server.
class Over : public ::testing::TestWithParam<std::string> {
 protected:
  static Finished Run(Words arguments, std::string input = "") {
    return site().Kubectl(std::move(arguments),
                          {.input = std::move(input), .environment = Speaking(GetParam())});
  }
};

INSTANTIATE_TEST_SUITE_P(Both, Over, ::testing::Values("websocket", "spdy"),
                         [](const auto& run) { return run.param; });

TEST_P(Over, ExecKeepsStreamsApartAndReportsTheExitCode) {
  const Finished run = Run(Shell("cat; echo 'a+b &c'; echo trouble >&2; exit 7"));
  EXPECT_EQ(run.exit_code, 7);
  EXPECT_EQ(run.out, "a+b &c\n");
  EXPECT_TRUE(run.err.starts_with("trouble\n")) << run.err;
  EXPECT_EQ(Run(Shell("kill -TERM $$")).exit_code, 128 + SIGTERM);
  const Finished missing = Run({"exec", "-n", "files", "own", "--", "no-such-program"});
  EXPECT_EQ(missing.exit_code, 1);
  EXPECT_TRUE(missing.err.contains("cannot run no-such-program")) << missing.err;
}

TEST_P(Over, ExecPassesOnAllInputAndItsEnd) {
  const std::string text = LargeText();
  const Finished run = Run(Shell("cat", "-i"), text);
  EXPECT_EQ(run.exit_code, 0) << run.err;
  EXPECT_TRUE(run.out == text) << run.out.size();
}

TEST_P(Over, ExecGivesATerminalThatFollowsTheCallers) {
  Conversation kubectl(Shell("test -t 0 && echo ready; read -r word; "
                             "until [ \"$(stty size)\" = '33 99' ]; do sleep 0.05; done; "
                             "trap 'exit 5' INT; echo \"got $word\"; cat",
                             "-it"),
                       true, GetParam());
  ASSERT_TRUE(kubectl.Hears("ready\r\n")) << kubectl.heard();
  kubectl.process().Resize(99, 33);
  kubectl.Say("hello\r");
  ASSERT_TRUE(kubectl.Hears("got hello\r\n")) << kubectl.heard();
  // Once cat has repeated a line, it is there to be interrupted.
  kubectl.Say("x\r");
  ASSERT_TRUE(kubectl.Hears("x\r\nx\r\n")) << kubectl.heard();
  kubectl.Say("\3");
  EXPECT_EQ(kubectl.AwaitExit(), 5);
}

TEST_P(Over, AVanishedCallerLeavesNoProcess) {
  const PidFile shell, job;
  {
    const Conversation kubectl(
        Shell(fmt::format("set -m; sleep 600 & echo $! >{}; echo $$ >{}; wait", job.path(),
                          shell.path()),
              "-it"),
        true, GetParam());
    ASSERT_TRUE(Runs(shell.Read()) && Runs(job.Read()));
  }
  EXPECT_TRUE(shell.Ends());
  EXPECT_TRUE(job.Ends());
}

TEST_P(Over, PortForwardJoinsConnectionsToATarget) {
  std::vector<std::unique_ptr<ByteStream>> accepted;
  const auto listener = Must(TcpListener::Listen(
      site().loop(), {"127.0.0.1", 0},
      [&](std::unique_ptr<ByteStream> stream) { accepted.push_back(std::move(stream)); }));
  const std::string pod = "server-" + GetParam();
  site().world().Apply(Yaml(Rule(
      "PortForward", "default/" + pod,
      fmt::format("forwards: [{{target: {{address: localhost, port: {}}}}}]", listener->port()))));
  site().AddPod(pod);
  const Forwarding forwarding("default", pod, 8080, GetParam());

  std::vector<std::unique_ptr<ByteStream>> callers;
  for (const char* text : {"first", "second"}) {
    callers.emplace_back(forwarding.Connect())->Write(text);
    ASSERT_TRUE(site().Eventually([&] { return accepted.size() == callers.size(); }));
    ASSERT_TRUE(Brings(*accepted.back(), text));
  }
  // A caller that has ended its half still gets the answer.
  callers[0]->EndOutput();
  ASSERT_TRUE(site().Eventually([&] { return accepted[0]->end().has_value(); }));
  const std::string text = LargeText();
  accepted[0]->Write(text);
  std::string received;
  EXPECT_TRUE(site().world().real().Eventually([&] {
    received += callers[0]->input();
    callers[0]->Consume(callers[0]->input().size());
    if (!accepted[0]->congested()) accepted[0]->EndOutput();
    return callers[0]->end().has_value();
  }));
  EXPECT_TRUE(received == text) << received.size();
  accepted[1]->Write("still there");
  EXPECT_TRUE(Brings(*callers[1], "still there"));
}

TEST(Exec, RunsInTheRulesFolderAndAsItsUser) {
  const ScratchFolder folder;
  using enum std::filesystem::perms;
  std::filesystem::permissions(folder.path(), owner_all | group_exec | others_exec);
  std::filesystem::permissions(folder.Write("who", "#!/bin/sh\nid -u; pwd -P\n"), all);
  const uid_t user = geteuid() == 0 ? 4321 : geteuid();
  site().AddPod("worker");
  site().AddRule(
      Rule("Exec", "default/worker",
           fmt::format("execs: [{{local: {{workDir: {}, securityContext: {{runAsUser: {}}}}}}}]",
                       folder.path().string(), user)),
      "/exec/default/worker/app");
  const Finished run = site().Kubectl({"exec", "worker", "--", "./who"});
  EXPECT_EQ(run.out,
            fmt::format("{}\n{}\n", user, std::filesystem::canonical(folder.path()).string()))
      << run.err;
}

TEST(Exec, WhatACommandLeavesBehindEndsWithIt) {
  const PidFile job;
  EXPECT_EQ(site().Kubectl(Shell("sleep 600 & echo $! >" + job.path())).exit_code, 0);
  EXPECT_TRUE(job.Ends());
}

TEST(PortForward, APortWithoutARuleIsAnError) {
  Forwarding forwarding("files", "own", 81);
  const auto connection = forwarding.Connect();
  EXPECT_TRUE(forwarding.kubectl().WaitForOutput("rule for its port 81"));
}

// Once a caller has ended its half, kubectl does not tell of its leaving.
TEST(PortForward, AChattyCommandOutlivesAHalfCloseAndEndsWithKubectl) {
  const PidFile command;
  site().world().Apply(Yaml(Rule(
      "PortForward", "default/chatty",
      fmt::format("forwards: [{{command: [sh, -c, 'echo $$ >{}; exec yes']}}]", command.path()))));
  site().AddPod("chatty");
  Forwarding forwarding("default", "chatty", 80);
  auto connection = forwarding.Connect();
  connection->EndOutput();
  ASSERT_TRUE(Brings(*connection, "y\n"));
  connection.reset();
  forwarding.kubectl().Signal(SIGKILL);
  EXPECT_TRUE(command.Ends());
}

int64_t PeakKibibytes(pid_t pid) {
  const std::string status = Contents(fmt::format("/proc/{}/status", pid));
  return std::stoll(status.substr(status.find("VmHWM:") + 6));
}

bool LeaseIsRenewed() {
  const auto renewal = [] {
    return site().world().Get({"coordination.k8s.io/v1", "Lease"},
                              "kube-node-lease/node")["spec"]["renewTime"];
  };
  return site().Eventually([&, before = renewal()] { return renewal() != before; });
}

TEST(Pressure, NoSideOfAStreamPilesUpMemoryOrHoldsUpLeases) {
  const int64_t before = PeakKibibytes(site().kstage().pid());
  const PidFile unheard, deaf, both, heard;
  const auto start = [](const PidFile& file, std::string_view command) {
    return Shell(fmt::format("echo $$ >{}; exec {}", file.path(), command), "-i");
  };
  const auto flooding = [](Words arguments) {
    Words command{"sh", "-c", R"(exec "$@" </dev/zero >/dev/null)", "sh"};
    command.append_range(site().KubectlCommand(std::move(arguments)));
    return Subprocess(command, {.environment = Speaking("spdy")});
  };
  {
    const Conversation does_not_read(start(unheard, "yes"));
    const Subprocess floods_the_deaf = flooding(start(deaf, "sleep 600"));
    const Subprocess floods_the_chatty = flooding(start(both, "yes"));
    const Subprocess floods_an_echo = flooding(start(heard, "cat"));
    for (const PidFile* file : {&unheard, &deaf, &both, &heard}) file->Read();
    EXPECT_TRUE(LeaseIsRenewed() && LeaseIsRenewed());
    for (const PidFile* file : {&unheard, &deaf, &both, &heard}) EXPECT_TRUE(Runs(file->Read()));
  }
  EXPECT_LT(PeakKibibytes(site().kstage().pid()) - before, 100 << 10);
  EXPECT_TRUE(unheard.Ends());
  EXPECT_TRUE(deaf.Ends());
  EXPECT_TRUE(both.Ends());
  EXPECT_TRUE(heard.Ends());
}

}  // namespace
}  // namespace kstage::testing
