#include "lang/jq/libjq.h"

#include <absl/strings/numbers.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "lang/jq/child.h"
#include "lang/ration.h"
#include "net/child_process.h"
#include "value/json.h"

namespace kstage::jq {
namespace {

// Takes the time from the input, hides the machine's zone and files, and, since `import` is valid
// only at the very start, rules out modules. `fromdate` takes a zone's offset, as KWOK's does.
// It is one line, so that positions are easy to correct.
constexpr std::string_view kPrelude =
    ".[0] as $__now | def now: $__now; def localtime: gmtime; def strflocaltime(f): strftime(f); "
    "def __utc: fromdateiso8601; def fromdateiso8601: "
    "(capture(\"^(?<t>.{19})(?<s>[-+])(?<h>[0-9]{2}):?(?<m>[0-9]{2})$\") | (.t + \"Z\" | __utc) - "
    "(.s + .h | tonumber) * 3600 - (.s + .m | tonumber) * 60) // __utc; "
    "def fromdate: fromdateiso8601; "
    "def modulemeta: error(\"there are no modules\"); .[1] |\n";

// Only for a child that is stopped or starved: one that computes runs out of CPU time long before.
constexpr timeval kPatience = {.tv_sec = 10};
constexpr size_t kMaxMessageBytes = 300;

class Child {
 public:
  Result<std::string> Ask(std::string_view source, std::string_view input) {
    const std::string program = std::string(kPrelude).append(source);
    if (!socket_ || !SendMessage(socket_.get(), program)) {
      Stop();
      KSTAGE_TRY(Start());
      SendMessage(socket_.get(), program);
    }
    if (SendMessage(socket_.get(), input)) {
      if (std::optional<std::string> reply = ReceiveMessage(socket_.get()))
        return *std::move(reply);
    }
    const int signal = Stop();
    if (signal == SIGPROF) return Fail("the program takes more than {} ms", kMaxCpuMilliseconds);
    if (signal == SIGKILL) return Fail("the process that runs libjq did not answer");
    return Fail("the program needs more than {} MiB, or libjq crashed on it",
                kMaxMemoryBytes >> 20);
  }

 private:
  Result<> Start() {
    KSTAGE_ASSIGN(auto ends, SocketPair());
    auto started = ChildProcess::Start({.command = {"/proc/self/exe"},
                                        .alias = kChildName,
                                        .inherits_environment = false,
                                        .input = ends.second.get()});
    if (!started) return Fail("cannot start a process for libjq: {}", started.error().message);
    process_ = *std::move(started);
    socket_ = std::move(ends.first);
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
    return {};
  }

  // Returns the signal that ended it, or 0.
  int Stop() {
    constexpr int kBySignal = 128;
    if (!socket_) return 0;
    process_->Signal(SIGKILL);
    socket_ = UniqueFd();
    return std::max(process_->Wait(Duration::max()).value_or(0) - kBySignal, 0);
  }

  std::unique_ptr<ChildProcess> process_;
  UniqueFd socket_;
};

// The child holds nothing but a cache of compiled programs, so all callers can share it.
Result<std::string> Ask(std::string_view source, std::string_view input) {
  static Child child;
  return child.Ask(source, input);
}

// The reply, unless a limit has stopped the program.
Result<std::string> AskWithin(lang::Ration& ration, std::string_view source, const Value& input,
                              Time now) {
  using enum lang::Ration::Share;
  const lang::Ration::Share share = ration.Take([&] { return now; });
  if (share == kNone) return FailAt(0, "the program keeps running away, so it is not run for now");
  const double seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
  std::string request{share == kFull ? kRun : kRunBriefly};
  AppendJson(Value::Array({seconds, input}), request);
  Result<std::string> reply = Ask(source, request);
  if (reply && reply->starts_with(kCutShort)) {
    return FailAt(0, "the program keeps running away, so it is held to {} ms",
                  kBriefCpuMilliseconds);
  }
  if (reply && !reply->starts_with(kTooLong)) return reply;
  ration.NoteWaste(1, now);
  if (!reply) return FailAt(0, "{}", reply.error().message);
  return FailAt(0, "the outputs are longer than {} MiB", kMaxOutputBytes >> 20);
}

// The number that follows `label`, or 1.
size_t NumberAfter(std::string_view text, std::string_view label) {
  if (!text.contains(label)) return 1;
  text.remove_prefix(text.find(label) + label.size());
  size_t number = 0;
  return absl::SimpleAtoi(text.substr(0, text.find_first_not_of("0123456789")), &number) ? number
                                                                                         : 1;
}

// libjq writes "jq: error: WHAT at <top-level>, line L, column C:", and then quotes the line.
Error CompileError(std::string_view complaint, std::string_view source) {
  constexpr std::string_view kPrefix = "jq: error: ";
  if (complaint.starts_with(kPrefix)) complaint.remove_prefix(kPrefix.size());
  const std::string_view what = complaint.substr(0, complaint.find(" at <top-level>"));
  const std::string_view where = complaint.substr(what.size());
  size_t offset = 0;
  for (size_t line = NumberAfter(where, "line "); line > 2; --line)
    offset = source.find('\n', offset) + 1;
  offset += std::max<size_t>(NumberAfter(where, "column "), 1) - 1;
  return {Printable(what.substr(0, kMaxMessageBytes)), std::min(offset, source.size())};
}

}  // namespace

Result<> CheckWithLibjq(std::string_view source) {
  if (source.contains('\0')) return FailAt(source.find('\0'), "unexpected zero byte");
  const Result<std::string> reply = Ask(source, std::string{kCheck});
  if (!reply) return FailAt(0, "{}", reply.error().message);
  if (reply->starts_with(kSucceeded)) return {};
  return std::unexpected(CompileError(std::string_view(*reply).substr(1), source));
}

Result<> RunWithLibjq(std::string_view source, const Value& input, Time now, lang::Ration& ration,
                      Outputs& outputs) {
  KSTAGE_ASSIGN(const std::string reply, AskWithin(ration, source, input, now));
  const std::string_view body = std::string_view(reply).substr(1);
  if (!reply.starts_with(kSucceeded))
    return Fail("{}", Printable(body.substr(0, kMaxMessageBytes)));
  const Result<Value> values = ParseJson(body);
  if (!values) return FailAt(0, "cannot hold the outputs: {}", values.error().message);
  outputs.insert(outputs.end(), values->items().begin(), values->items().end());
  return {};
}

}  // namespace kstage::jq
