#include "endpoint/log_reader.h"

#include <absl/strings/str_split.h>

#include "value/json.h"

namespace kstage::endpoint {
namespace {

constexpr Duration kPollInterval = 200ms;
constexpr size_t kLongestLine = size_t{1} << 20;

struct Entry {
  Time time;
  LogReader::Piece piece;
};

// "TIME STREAM TAGS TEXT". The tag P says that the text goes on in the next entry.
std::optional<Entry> ParseCri(std::string_view line) {
  const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(' ', 3));
  if (fields.size() < 3 || (fields[1] != "stdout" && fields[1] != "stderr")) return std::nullopt;
  const std::optional<Time> time = ParseTime(fields[0]);
  if (!time) return std::nullopt;
  std::string text(fields.size() > 3 ? fields[3] : "");
  if (!fields[2].starts_with('P')) text += '\n';
  return Entry{*time, {fields[1] == "stderr", std::move(text)}};
}

std::optional<Entry> ParseDocker(std::string_view line) {
  const Value entry = ParseJson(line).value_or(Value());
  if (!entry["log"].is_string()) return std::nullopt;
  return Entry{ParseTime(entry["time"].str()).value_or(Time()),
               {entry["stream"] == "stderr", std::string(entry["log"].str())}};
}

// A kubelet writes all nine digits.
std::string Timestamp(Time time) {
  constexpr int64_t kSecond = 1'000'000'000;
  std::string text = FormatTime(time);
  text.pop_back();
  const int64_t nanos = time.time_since_epoch().count() % kSecond;
  return fmt::format("{}.{:09}Z ", text, (nanos + kSecond) % kSecond);
}

}  // namespace

LogReader::LogReader(EventLoop& loop, std::string path, LogQuery query,
                     std::function<void(const Result<Batch>&)> on_batch)
    : loop_(loop),
      path_(std::move(path)),
      query_(query),
      on_batch_(std::move(on_batch)),
      file_(std::make_shared<LogFile>(path_, query.tail_lines)),
      pause_(loop) {}

void LogReader::Request() {
  if (std::exchange(busy_, true)) return;
  pause_.After(at_end_ ? kPollInterval : 0s, [this] {
    loop_.RunBlocking([file = file_] { return file->ReadSome(); },
                      lifetime_.Guard(std::bind_front(&LogReader::OnBytes, this)));
  });
}

void LogReader::OnBytes(const Result<std::string>& bytes) {
  const Result<Batch> batch = bytes.and_then(std::bind_front(&LogReader::Parse, this));
  busy_ = !batch || batch->last;
  on_batch_(batch);
}

Result<LogReader::Batch> LogReader::Parse(std::string_view bytes) {
  at_end_ = bytes.empty();
  Batch batch{.last = at_end_ && !query_.follow};
  unfinished_ += batch.last ? "\n" : bytes;
  size_t begin = 0;
  for (size_t end = 0; (end = unfinished_.find('\n', begin)) != std::string::npos;
       begin = end + 1) {
    KSTAGE_TRY(AddLine(std::string_view(unfinished_).substr(begin, end - begin), batch));
  }
  unfinished_.erase(0, begin);
  if (unfinished_.size() > kLongestLine) unfinished_.resize(kLongestLine);
  batch.last = batch.last || query_.limit_bytes == 0;
  return batch;
}

Result<> LogReader::AddLine(std::string_view line, Batch& batch) {
  std::optional<Entry> entry = line.starts_with('{') ? ParseDocker(line) : ParseCri(line);
  if (!entry && !has_format_ && !line.empty()) {
    return Fail("{} is not a container's log; its lines must be as in \"{}\"", path_,
                "2025-01-01T00:00:00Z stdout F text");
  }
  has_format_ = has_format_ || entry.has_value();
  if (!entry || entry->time < query_.since) return {};
  std::string& text = entry->piece.text;
  const bool continues = std::exchange(within_line_, !text.ends_with('\n'));
  if (query_.timestamps && !continues) text.insert(0, Timestamp(entry->time));
  if (query_.limit_bytes) {
    text.resize(std::min(std::ssize(text), *query_.limit_bytes));
    *query_.limit_bytes -= std::ssize(text);
  }
  if (!batch.pieces.empty() && batch.pieces.back().is_stderr == entry->piece.is_stderr) {
    batch.pieces.back().text += text;
  } else if (!text.empty()) {
    batch.pieces.push_back(std::move(entry->piece));
  }
  return {};
}

}  // namespace kstage::endpoint
