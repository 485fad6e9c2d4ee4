#include "lang/jq/child.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <memory>

extern "C" {
#include <jq.h>
}

namespace kstage::jq {

const char* const kChildName = "kstage-jq";

namespace {

constexpr size_t kMaxCachedPrograms = 256;

bool SendBytes(int socket, const char* bytes, size_t size) {
  while (size > 0) {
    const ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    bytes += sent;
    size -= sent;
  }
  return true;
}

bool ReceiveBytes(int socket, char* bytes, size_t size) {
  while (size > 0) {
    const ssize_t received = recv(socket, bytes, size, 0);
    if (received < 0 && errno == EINTR) continue;
    if (received <= 0) return false;
    bytes += received;
    size -= received;
  }
  return true;
}

// Like most of libjq, these consume the value.
std::string Dump(jv value) {
  const jv text = jv_dump_string(value, 0);
  std::string copy(jv_string_value(text), jv_string_length_bytes(jv_copy(text)));
  jv_free(text);
  return copy;
}

std::string MessageOf(jv value) {
  if (jv_get_kind(value) != JV_KIND_STRING) return Dump(value);
  std::string copy = jv_string_value(value);
  jv_free(value);
  return copy;
}

// Halts a program that uses more than kBriefCpuMilliseconds while this lives. Timers of CPU time
// are too coarse for that, so one of real time polls the CPU clock.
class BriefRun {
 public:
  explicit BriefRun(jq_state* state) {
    running_ = state;
    deadline_ = CpuNanoseconds() + int64_t{kBriefCpuMilliseconds} * 1'000'000;
    cut_short_ = 0;
    std::signal(SIGALRM, Poll);
    PollEvery(250);
  }
  BriefRun(const BriefRun&) = delete;
  BriefRun& operator=(const BriefRun&) = delete;
  ~BriefRun() { PollEvery(0); }

  static bool cut_short() { return cut_short_ != 0; }

 private:
  static int64_t CpuNanoseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  static void PollEvery(int microseconds) {
    const itimerval timer = {{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }

  // With these arguments, jq_halt only sets fields.
  static void Poll(int /*signal*/) {
    if (CpuNanoseconds() < deadline_ || jq_halted(running_) != 0) return;
    cut_short_ = 1;
    jq_halt(running_, jv_invalid(), jv_invalid());
  }

  static inline jq_state* running_ = nullptr;
  static inline int64_t deadline_ = 0;
  static inline volatile std::sig_atomic_t cut_short_ = 0;
};

class Server {
 public:
  std::string Answer(const std::string& program, const std::string& request) {
    jq_state* state = Compile(program);
    if (state == nullptr) return kFailed + complaint_;
    if (request[0] == kCheck) return kSucceeded + std::string("[]");
    const jv input = jv_parse(request.c_str() + 1);
    if (jv_is_valid(input) == 0) return kFailed + MessageOf(jv_invalid_get_msg(input));
    jq_start(state, input, 0);
    if (request[0] == kRun) return Run(state);
    const BriefRun brief(state);
    std::string reply = Run(state);
    return BriefRun::cut_short() ? std::string{kCutShort} : reply;
  }

 private:
  struct Teardown {
    void operator()(jq_state* state) const { jq_teardown(&state); }
  };
  using State = std::unique_ptr<jq_state, Teardown>;

  jq_state* Compile(const std::string& program) {
    if (const auto found = programs_.find(program); found != programs_.end())
      return found->second.get();
    if (programs_.size() == kMaxCachedPrograms) programs_.clear();
    State state(jq_init());
    complaint_.clear();
    const auto keep_first = [](void* complaint, jv message) {
      std::string text = MessageOf(message);
      if (auto& first = *static_cast<std::string*>(complaint); first.empty())
        first = std::move(text);
    };
    jq_set_error_cb(state.get(), keep_first, &complaint_);
    if (jq_compile(state.get(), program.c_str()) == 0) return nullptr;
    return programs_.emplace(program, std::move(state)).first->second.get();
  }

  static std::string Run(jq_state* state) {
    std::string reply = {kSucceeded, '['};
    jv output = jq_next(state);
    for (std::string_view separator; jv_is_valid(output) != 0; output = jq_next(state)) {
      reply.append(separator).append(Dump(output));
      separator = ",";
      if (reply.size() > kMaxOutputBytes) return {kTooLong};
    }
    if (jv_invalid_has_msg(jv_copy(output)) != 0)
      return kFailed + MessageOf(jv_invalid_get_msg(output));
    if (jq_halted(state) != 0) {
      const jv message = jq_get_error_message(state);
      if (jv_is_valid(message) != 0) return kFailed + MessageOf(message);
    }
    return reply + ']';
  }

  std::map<std::string, State> programs_;
  std::string complaint_;
};

// The limit is counted from what is mapped already, which under a sanitizer is terabytes.
void LimitMemory() {
  char pages[32] = {};
  if (FILE* file = std::fopen("/proc/self/statm", "r")) {
    if (std::fgets(pages, sizeof pages, file) == nullptr) pages[0] = '\0';
    std::fclose(file);
  }
  const rlim_t bytes = std::strtoull(pages, nullptr, 10) * sysconf(_SC_PAGESIZE) + kMaxMemoryBytes;
  const rlimit memory = {bytes, bytes};
  setrlimit(RLIMIT_AS, &memory);
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

// SIGPROF ends the process when the time is up. Zero stops the timer.
void LimitCpu(int milliseconds) {
  const itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// The parent's files and connections must close when it closes them.
void CloseInheritedFiles() {
  constexpr long kCloseRange = 436;  // Newer than the C library that we build against.
  if (syscall(kCloseRange, 3U, ~0U, 0U) == 0) return;
  for (int descriptor = 3; descriptor < 4096; ++descriptor) close(descriptor);
}

// The C library passes main's arguments to constructors too.
[[gnu::constructor(101)]] void ServeIfChild(int argc, char** argv) {
  if (argc != 1 || std::string_view(argv[0]) != kChildName) return;
  CloseInheritedFiles();
  LimitMemory();
  Server server;
  while (const auto program = ReceiveMessage(STDIN_FILENO)) {
    const auto input = ReceiveMessage(STDIN_FILENO);
    if (!input) break;
    LimitCpu(kMaxCpuMilliseconds);
    const std::string reply = server.Answer(*program, *input);
    LimitCpu(0);
    if (!SendMessage(STDIN_FILENO, reply)) break;
  }
  _exit(0);
}

}  // namespace

bool SendMessage(int socket, std::string_view message) {
  const uint64_t size = message.size();
  const std::string framed =
      std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  return SendBytes(socket, framed.data(), framed.size());
}

std::optional<std::string> ReceiveMessage(int socket) {
  uint64_t size = 0;
  if (!ReceiveBytes(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!ReceiveBytes(socket, message.data(), size)) return std::nullopt;
  return message;
}

}  // namespace kstage::jq
