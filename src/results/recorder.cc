#include "results/recorder.h"

#include <csignal>
#include <utility>

#include "base/log.h"
#include "cluster/client/resource_finder.h"
#include "net/process_group.h"
#include "results/live_view.h"
#include "results/recording.h"
#include "results/watch_feed.h"

namespace kstage::results {
namespace {

Result<std::vector<KindRef>> FindKinds(Executor& executor, Cluster& cluster,
                                       std::span<const std::string> names) {
  Session session(executor, cluster, {.retries = Retries::kWhenTransient});
  ResourceFinder finder(session);
  std::vector<KindRef> kinds;
  for (const std::string& name : names) {
    KSTAGE_ASSIGN(const ResourcePtr resource, finder.Find(name, "kind"));
    kinds.push_back(resource->ref());
  }
  return kinds;
}

class Recorder {
 public:
  Recorder(EventLoop& loop, const RecordOrder& order) : loop_(loop), order_(order) {}

  Result<int> Record(Cluster& cluster) {
    KSTAGE_ASSIGN(const std::vector<KindRef> kinds, FindKinds(loop_, cluster, order_.kinds));
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
      loop_.OnSignal(signal, lifetime_.Guard([this, signal] { OnSignal(signal); }));
    loop_.OnSignal(SIGCHLD, [] {});  // It wakes the loop.
    KSTAGE_ASSIGN(file_, RecordingWriter::Create(order_.path));
    if (order_.listen) {
      KSTAGE_ASSIGN(view_, LiveView::Listen(loop_, *order_.listen, order_.path, order_.prices));
    }
    KSTAGE_TRY(Follow(cluster, kinds));
    const Result<> written = file_->Finish();
    if (written) Log(LogLevel::kInfo, "recorded {} changes in {}", file_->changes(), order_.path);
    if (!written && command_)
      Log(LogLevel::kError, "the recording has failed; the command goes on");
    const int code = AwaitCommand();
    KSTAGE_TRY(written);
    return code;
  }

 private:
  Result<> Follow(Cluster& cluster, std::span<const KindRef> kinds) {
    WatchFeed feed(loop_, cluster, kinds, [this](const Entry& entry) { Add(entry); });
    KSTAGE_TRY(feed.Begin([this] { return signalled_; }));
    const Time end = order_.length ? SaturatingAdd(loop_.Now(), *order_.length) : Time::max();
    if (view_) order_.on_listening(view_->url());
    Log(LogLevel::kInfo, "recording to {}", order_.path);
    if (!order_.command.empty()) KSTAGE_TRY(StartCommand());
    timed_out_ = !loop_.RunUntil(
        [this] {
          return !file_->state() || (command_ ? command_->ExitCode().has_value() : signalled_);
        },
        end);
    if (!timed_out_ && file_->state()) feed.Settle();
    return {};
  }

  void Add(const Entry& entry) {
    file_->Add(entry);
    if (view_) view_->Add(entry);
    // Waking up for each change would cost more than all else.
    if (entry.type == Entry::Type::kChange) loop_.Linger(10ms);
  }

  Result<> StartCommand() {
    ProcessOptions options{.command = order_.command,
                           .input = STDIN_FILENO,
                           .output = STDOUT_FILENO,
                           .errors = STDERR_FILENO};
    if (!order_.kubeconfig.empty()) options.environment["KUBECONFIG"] = order_.kubeconfig;
    KSTAGE_ASSIGN(command_, ProcessGroup::Start(std::move(options)));
    return {};
  }

  void OnSignal(int signal) {
    const bool again = std::exchange(signalled_, true);
    if (command_) command_->Signal(again ? SIGKILL : signal);
  }

  int AwaitCommand() {
    if (!command_) return 0;
    const auto has_ended = [this] { return command_->ExitCode().has_value(); };
    if (!timed_out_) {
      loop_.RunUntil(has_ended, Time::max());
      return *command_->ExitCode();
    }
    Log(LogLevel::kWarning, "the time is up, so {} is told to end", order_.command[0]);
    command_->Signal(SIGTERM);
    loop_.RunUntil(has_ended, loop_.Now() + 10s);
    return 0;
  }

  EventLoop& loop_;
  const RecordOrder& order_;
  std::unique_ptr<RecordingWriter> file_;
  std::unique_ptr<LiveView> view_;
  std::unique_ptr<ProcessGroup> command_;
  bool signalled_ = false;
  bool timed_out_ = false;
  Lifetime lifetime_;
};

}  // namespace

Result<int> RecordCluster(EventLoop& loop, Cluster& cluster, const RecordOrder& order) {
  return Recorder(loop, order).Record(cluster);
}

}  // namespace kstage::results
