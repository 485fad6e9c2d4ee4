// Exec and attach, which share a protocol.
#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "endpoint/log_reader.h"
#include "endpoint/streams.h"
#include "endpoint/upgrade.h"
#include "net/piped_process.h"
#include "value/json.h"

namespace kstage::endpoint {
namespace {

// In the order of their numbers under WebSocket.
enum Channel { kStdin, kStdout, kStderr, kError, kResize };
constexpr auto kStreamTypes =
    std::to_array<std::string_view>({"stdin", "stdout", "stderr", "error", "resize"});
constexpr auto kSpdyProtocols = std::to_array<std::string_view>(
    {"v4.channel.k8s.io", "v3.channel.k8s.io", "v2.channel.k8s.io", "channel.k8s.io"});

struct Agreement {
  static Result<Agreement> Negotiate(const StreamRequest& request);

  Upgrade upgrade;
  int version = 1;
  bool terminal = false;
  std::set<Channel> channels;
};

Result<Agreement> Agreement::Negotiate(const StreamRequest& request) {
  const auto on = [&](std::string_view name) { return request.target.First(name) == "1"; };
  Agreement agreed{.terminal = on("tty")};
  KSTAGE_ASSIGN(agreed.upgrade, Upgrade::Negotiate(request.headers, kSpdyProtocols));
  if (agreed.upgrade.protocol.starts_with('v')) agreed.version = agreed.upgrade.protocol[1] - '0';
  if (on("input")) agreed.channels.insert(kStdin);
  if (on("output")) agreed.channels.insert(kStdout);
  if (on("error") && !agreed.terminal) agreed.channels.insert(kStderr);
  if (agreed.channels.empty()) return Fail("ask for at least one of input, output and error");
  agreed.channels.insert(kError);
  if (agreed.terminal && (agreed.upgrade.websocket || agreed.version >= 3)) {
    agreed.channels.insert(kResize);
  }
  // An empty message on the first channel that we write to says that the connection is ready.
  const Channel greeter = *agreed.channels.lower_bound(kStdout);
  for (const Channel channel : agreed.channels) {
    agreed.upgrade.channels.push_back(
        {static_cast<uint8_t>(channel),
         {{"streamtype", std::string(kStreamTypes[channel])}},
         channel == greeter ? std::optional<std::string>("") : std::nullopt});
  }
  return agreed;
}

Value Failure(std::string_view reason, std::string_view message) {
  return Value::Object({{"status", "Failure"}, {"reason", reason}, {"message", message}});
}

Value StatusOf(int exit_code) {
  if (exit_code == 0) return Value::Object({{"status", "Success"}});
  const Value cause =
      Value::Object({{"reason", "ExitCode"}, {"message", std::to_string(exit_code)}});
  return Failure("NonZeroExitCode", fmt::format("the command ended with exit code {}", exit_code))
      .WithPath({"details", "causes"}, Value::Array({cause}));
}

// Collects the streams, and reports the outcome.
class RemoteCommand : public HttpSession {
 protected:
  RemoteCommand(EventLoop& loop, ByteStream& client, std::function<void()> done,
                const Agreement& agreed)
      : loop_(loop),
        done_(std::move(done)),
        version_(agreed.version),
        awaited_(agreed.channels),
        patience_(loop),
        connection_(agreed.upgrade.Accept(
            loop, client, {std::bind_front(&RemoteCommand::OnStream, this), done_})) {
    patience_.After(kTimeToOpen, done_);
  }

  // Runs once all streams are open, and then whenever something may have changed.
  virtual void Step() = 0;

  void Wake() {
    if (awaited_.empty() && !finished_) Step();
  }
  EventLoop& loop() { return loop_; }
  // Null if the caller has not asked for it.
  ByteStream* stream(Channel channel) { return streams_[channel].get(); }
  bool congested() { return stream(kError)->congested(); }

  void Finish(const Value& status) {
    finished_ = true;
    stream(kError)->Write(version_ >= 4 ? ToJson(status.With("metadata", Value::Object()))
                                        : std::string(status["message"].str()));
    done_();
  }

 private:
  void OnStream(const HttpHeaders& headers, std::unique_ptr<ByteStream> opened) {
    const auto channel = std::ranges::find(awaited_, FindHeader(headers, "streamtype"),
                                           [](Channel each) { return kStreamTypes[each]; });
    if (channel == awaited_.end()) return;
    opened->Listen([this] { Wake(); });
    streams_[*channel] = std::move(opened);
    awaited_.erase(channel);
    if (awaited_.empty()) patience_.Cancel();
  }

  EventLoop& loop_;
  std::function<void()> done_;
  int version_;
  std::set<Channel> awaited_;
  bool finished_ = false;
  Timer patience_;
  std::unique_ptr<Multiplexer> connection_;
  std::array<std::unique_ptr<ByteStream>, kStreamTypes.size()> streams_;
};

class Exec final : public RemoteCommand {
 public:
  Exec(EventLoop& loop, ByteStream& client, std::function<void()> done, const Agreement& agreed,
       PipedProcess::Options options)
      : RemoteCommand(loop, client, std::move(done), agreed), options_(std::move(options)) {}

 private:
  void Step() override {
    if (!process_) {
      auto started = PipedProcess::Start(loop(), options_, [this] { Wake(); });
      if (!started) return Finish(Failure("InternalError", started.error().message));
      process_ = *std::move(started);
      process_->stream().Listen([this] { Wake(); });
      process_->errors().Listen([this] { Wake(); });
    }
    if (stream(kResize) != nullptr) Resize(*stream(kResize));
    ByteStream& child = process_->stream();
    const bool fed = stream(kStdin) == nullptr || Relay(*stream(kStdin), &child);
    if (fed && !child.congested()) child.EndOutput();
    const bool output_ended = Relay(child, stream(kStdout));
    const bool errors_ended = Relay(process_->errors(), stream(kStderr));
    const std::optional<int> exit_code = process_->exit_code();
    if (exit_code && output_ended && errors_ended && !congested()) Finish(StatusOf(*exit_code));
  }

  // The stream holds flat JSON objects, one after the other.
  void Resize(ByteStream& sizes) {
    constexpr size_t kLongestSize = 1024;
    for (size_t end = 0; (end = sizes.input().find('}')) != std::string_view::npos;) {
      if (const Result<Value> size = ParseJson(sizes.input().substr(0, end + 1))) {
        process_->Resize((*size)["Width"].integer(), (*size)["Height"].integer());
      }
      sizes.Consume(end + 1);
    }
    if (sizes.input().size() > kLongestSize) sizes.Consume(sizes.input().size());
  }

  PipedProcess::Options options_;
  std::unique_ptr<PipedProcess> process_;
};

class Attach final : public RemoteCommand {
 public:
  Attach(EventLoop& loop, ByteStream& client, std::function<void()> done, const Agreement& agreed,
         std::string path)
      : RemoteCommand(loop, client, std::move(done), agreed),
        errors_(agreed.terminal ? kStdout : kStderr),
        reader_(loop, std::move(path), {.follow = true, .tail_lines = 0},
                std::bind_front(&Attach::OnBatch, this)) {}

 private:
  void Step() override {
    for (const Channel unused : {kStdin, kResize}) {
      if (stream(unused) != nullptr) Relay(*stream(unused), nullptr);
    }
    if (!congested()) reader_.Request();
  }

  void OnBatch(const Result<LogReader::Batch>& batch) {
    if (!batch) return Finish(Failure("InternalError", batch.error().message));
    for (const LogReader::Piece& piece : batch->pieces) {
      if (ByteStream* to = stream(piece.is_stderr ? errors_ : kStdout)) to->Write(piece.text);
    }
    Wake();
  }

  Channel errors_;
  LogReader reader_;
};

}  // namespace

Result<HttpSession::Start> ServeExec(const StreamRequest& request, const Value& item) {
  const Value& local = item["local"];
  if (local.is_null()) return Fail("the rule for this container has no \"local\"");
  KSTAGE_ASSIGN(const Agreement agreed, Agreement::Negotiate(request));
  PipedProcess::Options options{.process = {.command = request.target.All("command"),
                                            .folder = HostPath(local["workDir"].str())},
                                .terminal = agreed.terminal};
  if (options.process.command.empty()) return Fail("there is no command");
  if (std::string& program = options.process.command[0]; program.contains('/')) {
    program = std::filesystem::path(options.process.folder) / program;
  }
  for (const Value& variable : local["envs"].items()) {
    options.process.environment[std::string(variable["name"].str())] = variable["value"].str();
  }
  const Value& context = local["securityContext"];
  if (context["runAsUser"].is_int()) options.process.user = context["runAsUser"].integer();
  if (context["runAsGroup"].is_int()) options.process.group = context["runAsGroup"].integer();
  return [&loop = request.loop, agreed, options](ByteStream& client, std::function<void()> done) {
    return std::make_unique<Exec>(loop, client, std::move(done), agreed, options);
  };
}

Result<HttpSession::Start> ServeAttach(const StreamRequest& request, const Value& item) {
  if (item["logsFile"].str().empty()) return Fail("the rule for this container has no logsFile");
  KSTAGE_ASSIGN(const Agreement agreed, Agreement::Negotiate(request));
  return [&loop = request.loop, agreed, path = HostPath(item["logsFile"].str())](
             ByteStream& client, std::function<void()> done) {
    return std::make_unique<Attach>(loop, client, std::move(done), agreed, path);
  };
}

}  // namespace kstage::endpoint
