#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>

#include "base/result.h"
#include "results/entry.h"

struct gzFile_s;

// The file of a run. docs/results.md has its format.
namespace kstage::results {

inline constexpr std::string_view kRecordingFormat = "kstage-recording";
inline constexpr int kRecordingVersion = 1;

// Writes entries to a new file, which only its owner may read. All that is a second old by the time
// of the latest entry is in the file. It remembers only the objects that exist.
class RecordingWriter {
 public:
  // Never replaces a file. If no run begins, the new one is removed again.
  static Result<std::unique_ptr<RecordingWriter>> Create(const std::string& path);
  RecordingWriter(const RecordingWriter&) = delete;
  RecordingWriter& operator=(const RecordingWriter&) = delete;
  ~RecordingWriter();

  // A run that begins after another follows it in time, once the first one's objects are removed.
  void Add(const Entry& entry);
  // It leaves out the objects that are not IsRecorded.
  Sink SinkOfUsualKinds();

  // After a failure, nothing more is written.
  const Result<>& state() const { return state_; }
  int64_t changes() const { return changes_; }
  // Marks the file as whole, and closes it.
  Result<> Finish();

 private:
  RecordingWriter(std::string path, gzFile_s* file) : path_(std::move(path)), file_(file) {}

  void Begin(const Entry& entry);
  void AddObject(const Entry& entry);
  // An `id` of 0 and an empty `key` are left out.
  void WriteLine(int64_t id, std::string_view key, const Value& value);
  void WriteText(std::string_view text);
  void Flush();
  void NoteFailure();

  std::string path_;
  gzFile_s* file_;
  Result<> state_;
  int runs_ = 0;
  Millis offset_ = 0;
  Millis now_ = 0;
  Millis flushed_ = 0;
  int64_t changes_ = 0;
  int64_t last_id_ = 0;
  absl::flat_hash_map<Value, int64_t> ids_;
  std::string line_;
};

// Half of the work on a change is for its resourceVersion, so a reader may leave that out of date.
enum class Versions { kExact, kAny };

// Gives each entry of a file to the sink, and then kCut if the file is cut short. It may have been
// unpacked. One that is damaged, or is no recording, is an error.
Result<> ReadRecording(const std::string& path, const Sink& sink,
                       Versions versions = Versions::kExact);

// Tells an object from all others that exist, also where the server gives no UIDs.
Value IdentityOf(const Value& object);

}  // namespace kstage::results
