#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <csignal>
#include <utility>
#include <vector>

#include "kube/object.h"
#include "net/unique_fd.h"
#include "results/merge_patch.h"
#include "results/recording.h"
#include "value/json.h"

namespace kstage::results {

Value IdentityOf(const Value& object) {
  const ObjectView view(object);
  if (!view.uid().str().empty()) return view.uid();
  return Value::Array({object["apiVersion"], object["kind"], view.ns(), view.name()});
}

Result<std::unique_ptr<RecordingWriter>> RecordingWriter::Create(const std::string& path) {
  if (path.empty()) return Fail("the recording needs the name of a file");
  UniqueFd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!fd && errno == EEXIST)
    return Fail("{} exists already, and a recording never replaces a file", path);
  if (!fd) return Fail("cannot write {}: {}", path, SystemMessage());
  // A file that may not grow is then a failed write, as on a full disk. Unlike SIG_IGN, a handler
  // does not pass to the programs that this one starts.
  std::signal(SIGXFSZ, [](int) {});
  gzFile file = gzdopen(fd.get(), "wb4");
  if (file == nullptr) return Fail("cannot write {}: out of memory", path);
  fd.Release();
  return std::unique_ptr<RecordingWriter>(new RecordingWriter(path, file));
}

RecordingWriter::~RecordingWriter() {
  if (file_ != nullptr) gzclose(file_);
  if (runs_ == 0) unlink(path_.c_str());
}

Sink RecordingWriter::SinkOfUsualKinds() {
  return [this](const Entry& entry) {
    if (entry.object().is_null() || IsRecorded(entry.object())) Add(entry);
  };
}

void RecordingWriter::Add(const Entry& entry) {
  using enum Entry::Type;
  if (entry.type == kBegin) return Begin(entry);
  if (offset_ + entry.time >= flushed_ + 1000 && entry.type != kTick) Flush();
  now_ = offset_ + entry.time;
  if (entry.type == kFound || entry.type == kChange) AddObject(entry);
  if (entry.type == kBlind || entry.type == kSighted) WriteLine(0, "blind", entry.type == kBlind);
  if (entry.type == kUnread) WriteLine(0, "unread", entry.note);
  if (entry.type != kTick) return;
  WriteLine(0, "", {});
  Flush();
}

void RecordingWriter::Begin(const Entry& entry) {
  if (++runs_ == 1) {
    WriteText(ToJson(Value::Object({{"format", kRecordingFormat},
                                    {"version", kRecordingVersion},
                                    {"start", FormatTime(entry.start, TimePrecision::kNanos)},
                                    {"loaded", entry.loaded}})) +
              "\n");
    return Flush();
  }
  offset_ = now_;
  std::vector<int64_t> left;
  left.reserve(ids_.size());
  for (const auto& [identity, id] : std::exchange(ids_, {})) left.push_back(id);
  std::ranges::sort(left);
  for (const int64_t id : left) WriteLine(id, "removed", true);
}

void RecordingWriter::AddObject(const Entry& entry) {
  const bool found = entry.type == Entry::Type::kFound;
  if (!found) ++changes_;
  const Value identity = IdentityOf(entry.object());
  if (entry.after.is_null()) {
    if (const auto known = ids_.extract(identity)) WriteLine(known.mapped(), "removed", true);
    return;
  }
  const auto [known, is_new] = ids_.try_emplace(identity, last_id_ + 1);
  if (is_new) return WriteLine(++last_id_, found && runs_ == 1 ? "found" : "object", entry.after);
  bool exact = !entry.before.is_null();
  const Value patch = MergePatchBetween(entry.before, entry.after, exact);
  WriteLine(known->second, exact ? "patch" : "object", exact ? patch : entry.after);
}

void RecordingWriter::WriteLine(int64_t id, std::string_view key, const Value& value) {
  line_ = fmt::format(R"({{"t":{})", static_cast<double>(now_) / 1000);
  if (id != 0) line_ += fmt::format(R"(,"id":{})", id);
  if (!key.empty()) {
    line_.append(",\"").append(key).append("\":");
    AppendJson(value, line_);
  }
  WriteText(line_ += "}\n");
}

void RecordingWriter::WriteText(std::string_view text) {
  if (!state_ || file_ == nullptr) return;
  if (gzfwrite(text.data(), 1, text.size(), file_) != text.size()) NoteFailure();
}

void RecordingWriter::Flush() {
  flushed_ = now_;
  if (state_ && file_ != nullptr && gzflush(file_, Z_SYNC_FLUSH) != Z_OK) NoteFailure();
}

void RecordingWriter::NoteFailure() {
  state_ = Fail("cannot write {}: {}; the recording is cut short", path_, SystemMessage());
}

Result<> RecordingWriter::Finish() {
  if (runs_ == 0) return Fail("nothing was run, so {} is not written", path_);
  WriteLine(0, "end", true);
  if (file_ != nullptr && gzclose(std::exchange(file_, nullptr)) != Z_OK && state_) NoteFailure();
  return state_;
}

}  // namespace kstage::results
