#include "net/piped_process.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace kstage {
namespace {

constexpr Duration kLongestPause = 100ms;
constexpr Duration kTimeToDie = 2ms;

bool WouldBlock() { return errno == EAGAIN || errno == EINTR; }

// One descriptor to read and another to write. Either may be absent.
class PipeStream final : public ByteStream {
 public:
  PipeStream(EventLoop& loop, UniqueFd from, UniqueFd to)
      : ByteStream(loop), from_(Watch(loop, std::move(from))), to_(Watch(loop, std::move(to))) {
    from_ ? ResumeInput() : End({});
  }

  void Write(std::string_view bytes) override {
    if (!to_) return;
    const bool waiting = congested();
    output_ += bytes;
    if (!waiting) Flush();
  }
  bool congested() const override { return !output_.empty(); }
  void EndOutput() override { to_.reset(); }

 private:
  static std::unique_ptr<Descriptor> Watch(EventLoop& loop, UniqueFd fd) {
    if (!fd) return nullptr;
    fcntl(fd.get(), F_SETFL, O_NONBLOCK);
    return std::make_unique<Descriptor>(loop, std::move(fd));
  }

  void ResumeInput() override {
    if (std::exchange(reading_, true)) return;
    from_->WhenReadable([this] {
      reading_ = false;
      Receive();
      if (wants_input()) ResumeInput();
    });
  }

  // A terminal ends with an error.
  void Receive() {
    std::array<char, size_t{64} << 10> buffer;
    const ssize_t size = read(from_->fd(), buffer.data(), buffer.size());
    if (size > 0) {
      AddInput({buffer.data(), static_cast<size_t>(size)});
    } else if (size == 0 || !WouldBlock()) {
      End({});
    }
  }

  // What nobody is left to read is dropped.
  void Flush() {
    const ssize_t size = write(to_->fd(), output_.data(), output_.size());
    output_.erase(0, size >= 0 ? size : WouldBlock() ? 0 : output_.size());
    if (!congested()) return;
    to_->WhenWritable([this] {
      Flush();
      if (!congested()) Notify();
    });
  }

  std::unique_ptr<Descriptor> from_;
  std::unique_ptr<Descriptor> to_;
  bool reading_ = false;
  std::string output_;
};

// For each of the three standard streams, our end and the child's.
struct Wiring {
  std::array<UniqueFd, 3> ours;
  std::array<UniqueFd, 3> theirs;
  UniqueFd terminal;
};

Result<Wiring> Pipes() {
  Wiring wiring;
  for (size_t i = 0; i < wiring.ours.size(); ++i) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return Fail("cannot make a pipe: {}", SystemMessage());
    wiring.ours[i] = UniqueFd(ends[i == 0 ? 1 : 0]);
    wiring.theirs[i] = UniqueFd(ends[i == 0 ? 0 : 1]);
  }
  return wiring;
}

Result<Wiring> Terminal() {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Wiring wiring;
  wiring.terminal = UniqueFd(posix_openpt(kFlags));
  const int terminal = wiring.terminal.get();
  std::array<char, 64> name{};
  bool made = unlockpt(terminal) == 0 && ptsname_r(terminal, name.data(), name.size()) == 0;
  for (UniqueFd& fd : wiring.theirs) made = made && (fd = UniqueFd(open(name.data(), kFlags)));
  for (const int i : {0, 1}) {
    made = made && (wiring.ours[i] = UniqueFd(fcntl(terminal, F_DUPFD_CLOEXEC, 0)));
  }
  if (!made) return Fail("cannot make a terminal: {}", SystemMessage());
  return wiring;
}

}  // namespace

Result<std::unique_ptr<PipedProcess>> PipedProcess::Start(EventLoop& loop, Options options,
                                                          std::function<void()> on_exit) {
  KSTAGE_ASSIGN(Wiring wiring, options.terminal ? Terminal() : Pipes());
  options.process.input = wiring.theirs[0].get();
  options.process.output = wiring.theirs[1].get();
  options.process.errors = wiring.theirs[2].get();
  options.process.own_session = true;
  KSTAGE_ASSIGN(std::unique_ptr<ChildProcess> child, ChildProcess::Start(options.process));
  std::unique_ptr<PipedProcess> process(new PipedProcess(loop, std::move(on_exit)));
  process->child_ = std::move(child);
  process->stream_ =
      std::make_unique<PipeStream>(loop, std::move(wiring.ours[1]), std::move(wiring.ours[0]));
  process->errors_ = std::make_unique<PipeStream>(loop, std::move(wiring.ours[2]), UniqueFd());
  process->terminal_ = std::move(wiring.terminal);
  process->AwaitExit(1ms);
  return process;
}

PipedProcess::~PipedProcess() {
  if (exit_code_) return;
  KillSession();
  // The loop must not wait for one that is slow to die, or that has become another user's.
  if (!child_->Wait(kTimeToDie)) std::thread([child = std::move(child_)] {}).detach();
}

void PipedProcess::AwaitExit(Duration pause) {
  poll_.After(pause, [this, pause] {
    // Until the child is reaped, no other session can have its number.
    siginfo_t ended{};
    if (waitid(P_PID, child_->pid(), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        ended.si_pid == 0) {
      return AwaitExit(std::min(2 * pause, kLongestPause));
    }
    KillSession();
    exit_code_ = child_->Wait(0s);
    std::exchange(on_exit_, nullptr)();
  });
}

// An interactive shell gives each job a process group of its own, and no call signals a session.
void PipedProcess::KillSession() const {
  kill(-child_->pid(), SIGKILL);
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    pid_t pid = 0;
    if (absl::SimpleAtoi(entry->path().filename().native(), &pid) && getsid(pid) == child_->pid()) {
      kill(pid, SIGKILL);
    }
  }
}

void PipedProcess::Resize(uint16_t columns, uint16_t rows) const {
  const winsize size{.ws_row = rows, .ws_col = columns};
  if (terminal_) ioctl(terminal_.get(), TIOCSWINSZ, &size);
}

}  // namespace kstage
