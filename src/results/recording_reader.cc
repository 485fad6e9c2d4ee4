#include <absl/strings/ascii.h>
#include <zlib.h>

#include <array>
#include <cmath>
#include <utility>

#include "net/unique_fd.h"
#include "patch/patch.h"
#include "results/recording.h"
#include "value/json.h"
#include "value/json_like.h"

namespace kstage::results {
namespace {

constexpr size_t kLongestLine = size_t{64} << 20;
constexpr double kMostSeconds = 4e9;

// Takes a resourceVersion out of a patch that changes nothing else in `metadata`. Any other line
// stays.
void DropVersion(std::string& line) {
  constexpr std::string_view kPatch = R"(,"patch":{)";
  constexpr std::string_view kVersion = R"("metadata":{"resourceVersion":")";
  const size_t brace = line.find('{', 1);
  if (brace == std::string::npos) return;
  const std::string_view text = line;
  if (!text.substr(0, brace + 1).ends_with(kPatch) || !text.substr(brace + 1).starts_with(kVersion))
    return;
  const size_t end = text.find_first_not_of("0123456789", brace + 1 + kVersion.size());
  if (end != std::string::npos && text.substr(end).starts_with(R"("},)"))
    line.erase(brace + 1, end + 2 - brace);
}

// Turns the lines of a recording into entries.
class LineDecoder {
 public:
  LineDecoder(const std::string& path, const Sink& sink, Versions versions)
      : path_(path), sink_(sink), versions_(versions) {}

  Result<> Add(std::string_view text) {
    ++lines_;
    if (absl::StripAsciiWhitespace(text).empty()) return {};
    if (versions_ == Versions::kAny) {
      DropVersion(text_ = text);
      text = text_;
    }
    // Lines of about the same length tend to say the same of different objects.
    Value& line = recent_[text.size() / 8 % recent_.size()];
    line = ParseJsonLike(text, line).value_or(Value());
    if (!begun_) return Begin(line);
    if (ended_) return Damaged("it goes on after its end");
    const double seconds = line["t"].number();
    if (!line["t"].is_number() || seconds < 0 || seconds > kMostSeconds)
      return Damaged("this is no JSON object with a time");
    if (std::llround(seconds * 1000) < now_) return Damaged("its time goes back");
    now_ = std::llround(seconds * 1000);
    if (line.has("id")) return AddObject(line);
    ended_ = line["end"].boolean();
    using enum Entry::Type;
    const Value& blind = line["blind"];
    const Entry::Type other = line.has("unread") ? kUnread : kTick;
    sink_({.type = blind.is_bool() ? (blind.boolean() ? kBlind : kSighted) : other,
           .time = now_,
           .note = std::string(line["unread"].str())});
    return {};
  }

  // `rest` is what follows the last newline.
  Result<> Finish(std::string_view rest, bool gzip_is_whole) {
    if (ended_ || ParseJson(rest)) KSTAGE_TRY(Add(rest));
    if (!begun_) return NoRecording();
    if (!ended_ || !gzip_is_whole) sink_({.type = Entry::Type::kCut, .time = now_});
    return {};
  }

  Result<> Damaged(std::string_view why) const {
    if (!begun_) return NoRecording();
    return Fail("{} is damaged at line {}: {}", path_, lines_, why);
  }

 private:
  Result<> NoRecording() const {
    return Fail("{} is not a recording; \"kstage record\" and --record make one", path_);
  }

  Result<> Begin(const Value& header) {
    if (header["format"].str() != kRecordingFormat) return NoRecording();
    if (header["version"] != kRecordingVersion) {
      return Fail("{} is a recording of version {}, and this kstage reads only version {}", path_,
                  ToJson(header["version"]), kRecordingVersion);
    }
    begun_ = true;
    const std::optional<Time> start = ParseTime(header["start"].str());
    if (!start || *start < Time() || *start == Time::max())
      return Damaged("its header has no time of start");
    sink_({.type = Entry::Type::kBegin, .start = *start, .loaded = header["loaded"].boolean()});
    return {};
  }

  Result<> AddObject(const Value& line) {
    const bool found = line.has("found");
    Value& known = objects_[line["id"].integer()];
    Entry entry{.type = found ? Entry::Type::kFound : Entry::Type::kChange,
                .time = now_,
                .before = known,
                .after = line[found ? "found" : "object"]};
    if (entry.after.is_null() && known.is_null())
      return Damaged("it changes an object that is not there");
    if (line["removed"].boolean()) {
      objects_.erase(line["id"].integer());
    } else {
      if (entry.after.is_null())
        entry.after =
            ApplyPatch(PatchType::kMerge, known, line["patch"], nullptr).value_or(Value());
      if (!entry.after["kind"].is_string()) return Damaged("it has no object, and no patch");
      known = entry.after;
    }
    sink_(entry);
    return {};
  }

  const std::string& path_;
  const Sink& sink_;
  Versions versions_;
  std::string text_;
  int64_t lines_ = 0;
  bool begun_ = false;
  bool ended_ = false;
  Millis now_ = 0;
  absl::flat_hash_map<int64_t, Value> objects_;
  std::array<Value, 1024> recent_;
};

}  // namespace

Result<> ReadRecording(const std::string& path, const Sink& sink, Versions versions) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) return Fail("cannot read {}: {}", path, SystemMessage());
  LineDecoder decoder(path, sink, versions);
  std::string text;
  std::string piece(size_t{64} << 10, '\0');
  for (int size = 0; (size = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    size_t begin = 0;
    text.append(piece, 0, size);
    for (size_t end = text.find('\n', text.size() - size); end != std::string::npos;
         end = text.find('\n', begin)) {
      KSTAGE_TRY(decoder.Add(std::string_view(text).substr(begin, end - begin)));
      begin = end + 1;
    }
    text.erase(0, begin);
    if (text.size() > kLongestLine) return decoder.Damaged("the next line has no end");
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) return Fail("cannot read {}: {}", path, SystemMessage());
  if (error != Z_OK && error != Z_BUF_ERROR) return Fail("{} is damaged: gzip rejects it", path);
  return decoder.Finish(text, error == Z_OK);
}

}  // namespace kstage::results
