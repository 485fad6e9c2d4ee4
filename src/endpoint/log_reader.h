#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "endpoint/log_file.h"
#include "net/event_loop.h"

namespace kstage::endpoint {

struct LogQuery {
  bool follow = false;
  bool timestamps = false;
  Time since = Time::min();
  std::optional<int64_t> tail_lines;
  std::optional<int64_t> limit_bytes;
};

// Turns a file in the log format of CRI or of Docker into what the container wrote. A first line
// in neither format is an error; later ones are skipped.
class LogReader {
 public:
  struct Piece {
    bool is_stderr = false;
    std::string text;
  };
  struct Batch {
    std::vector<Piece> pieces;  // Perhaps none.
    bool last = false;
  };

  // `on_batch` must not destroy the reader.
  LogReader(EventLoop& loop, std::string path, LogQuery query,
            std::function<void(const Result<Batch>&)> on_batch);

  // Asks for one batch, unless one is on its way, or the last or an error has come.
  void Request();

 private:
  void OnBytes(const Result<std::string>& bytes);
  Result<Batch> Parse(std::string_view bytes);
  Result<> AddLine(std::string_view line, Batch& batch);

  EventLoop& loop_;
  std::string path_;
  LogQuery query_;
  std::function<void(const Result<Batch>&)> on_batch_;
  std::shared_ptr<LogFile> file_;  // Shared with the thread that reads it.
  bool busy_ = false;
  bool at_end_ = false;
  bool has_format_ = false;
  bool within_line_ = false;
  std::string unfinished_;
  Timer pause_;
  Lifetime lifetime_;
};

}  // namespace kstage::endpoint
