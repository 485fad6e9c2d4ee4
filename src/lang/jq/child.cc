#include "lang/jq/child.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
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

class Server {
 public:
  std::string Answer(const std::string& program, const std::string& input) {
    jq_state* state = Compile(program);
    if (state == nullptr) return kFailed + complaint_;
    return input.empty() ? kSucceeded + std::string("[]") : Run(state, input);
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

  static std::string Run(jq_state* state, const std::string& input) {
    const jv parsed = jv_parse(input.c_str());
    if (jv_is_valid(parsed) == 0) return kFailed + MessageOf(jv_invalid_get_msg(parsed));
    jq_start(state, parsed, 0);
    std::string reply = {kSucceeded, '['};
    jv output = jq_next(state);
    for (std::string_view separator; jv_is_valid(output) != 0; output = jq_next(state)) {
      reply.append(separator).append(Dump(output));
      separator = ",";
      if (reply.size() > kMaxOutputBytes) {
        return kFailed + ("the outputs are longer than " + std::to_string(kMaxOutputBytes >> 20)) +
               " MiB";
      }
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
