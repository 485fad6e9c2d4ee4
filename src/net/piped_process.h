#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/byte_stream.h"
#include "net/child_process.h"

namespace kstage {

// A program whose standard streams the event loop serves. It leads a session of its own, and all
// processes of that session are killed when it ends or this object is destroyed.
class PipedProcess {
 public:
  struct Options {
    ProcessOptions process;  // Its descriptors are ignored.
    bool terminal = false;
  };

  // `on_exit` runs once exit_code() is set, and may destroy this object.
  static Result<std::unique_ptr<PipedProcess>> Start(EventLoop& loop, Options options,
                                                     std::function<void()> on_exit);
  PipedProcess(const PipedProcess&) = delete;
  PipedProcess& operator=(const PipedProcess&) = delete;
  ~PipedProcess();

  // Writes to its input, and reads its output.
  ByteStream& stream() { return *stream_; }
  // Reads its errors. With a terminal, those are part of the output, and this ends at once.
  ByteStream& errors() { return *errors_; }
  std::optional<int> exit_code() const { return exit_code_; }

  void Resize(uint16_t columns, uint16_t rows) const;

 private:
  PipedProcess(EventLoop& loop, std::function<void()> on_exit)
      : on_exit_(std::move(on_exit)), poll_(loop) {}
  void AwaitExit(Duration pause);
  void KillSession() const;

  std::function<void()> on_exit_;
  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<ByteStream> errors_;
  UniqueFd terminal_;
  std::unique_ptr<ChildProcess> child_;
  std::optional<int> exit_code_;
  Timer poll_;
};

}  // namespace kstage
