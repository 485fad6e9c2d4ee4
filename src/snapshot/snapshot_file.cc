#include "snapshot/snapshot_file.h"

#include <absl/strings/numbers.h>
#include <zlib.h>

#include <array>

#include "base/file.h"
#include "base/unicode.h"
#include "net/child_process.h"
#include "value/document.h"

namespace kstage {
namespace {

Result<std::string> Gunzip(const std::string& bytes) {
  constexpr size_t kLargestText = size_t{2} << 30;
  const MemoryFile packed(bytes);
  gzFile file = gzdopen(dup(packed.fd()), "rb");
  std::string text;
  std::array<char, 65536> buffer;
  int count = 0;
  while ((count = gzread(file, buffer.data(), buffer.size())) > 0 && text.size() < kLargestText)
    text.append(buffer.data(), count);
  const bool unpacked = gzdirect(file) == 0;
  const bool whole = gzclose(file) == Z_OK && unpacked;
  if (count > 0) return Fail("this unpacks to more than {} GiB; split it", kLargestText >> 30);
  if (count < 0 || !whole) return Fail("this gzip file is damaged, or cut short");
  return text;
}

Result<std::string> TextOf(std::string bytes) {
  constexpr std::string_view kBoltMagic = "\xed\xda\x0c\xed";
  constexpr size_t kBoltMagicOffset = 16;
  if (bytes.starts_with("\x1f\x8b")) return Gunzip(bytes).and_then(ToUtf8);
  if (std::string_view(bytes).substr(0, kBoltMagicOffset + kBoltMagic.size()).ends_with(kBoltMagic))
    return Fail("this is a snapshot of etcd, which is not supported; save one with --format k8s");
  return ToUtf8(std::move(bytes));
}

// `kwokctl snapshot export` puts an offset in place of every time. Wherever that stands, the time
// in its place needs no quoting.
std::string WithAbsoluteTimes(std::string_view text, Time now) {
  constexpr std::string_view kOpening = "$(time-offset-nanosecond";
  constexpr size_t kLongestOffset = 200;  // A line may be folded inside it.
  std::string result;
  result.reserve(text.size());
  for (size_t at = 0; (at = text.find(kOpening)) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + kOpening.size());
    const size_t end = text.substr(0, kLongestOffset).find(')');
    int64_t offset = 0;
    if (end == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, end), &offset)) {
      result += kOpening;
      continue;
    }
    result += FormatTime(SaturatingAdd(now, Duration(offset)), TimePrecision::kMicros);
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

}  // namespace

Result<std::string> EncodeSnapshot(std::span<const Value> objects, std::string_view path) {
  std::string text;
  for (const Value& object : objects) text += "---\n" + ToYaml(object);
  if (!path.ends_with(".gz") && !path.ends_with(".tgz")) return text;
  const MemoryFile packed;
  gzFile file = gzdopen(dup(packed.fd()), "wb");
  const bool written = gzfwrite(text.data(), 1, text.size(), file) == text.size();
  if (gzclose(file) != Z_OK || !written) return Fail("cannot compress the snapshot");
  return packed.Contents();
}

std::vector<Value> ReadSnapshot(const std::string& path, Time now, Diagnostics& diagnostics) {
  Result<std::string> bytes = ReadFile(path == "-" ? "/dev/stdin" : path);
  if (!bytes) {
    diagnostics.push_back({.message = bytes.error().message});
    return {};
  }
  const std::string name = path == "-" ? "<stdin>" : path;
  const Result<std::string> text = TextOf(*std::move(bytes));
  if (!text) {
    diagnostics.push_back({.location = {.file = name}, .message = text.error().message});
    return {};
  }
  std::vector<Value> objects;
  size_t recorded = 0;
  for (const Document& document :
       Document::Parse(name, WithAbsoluteTimes(*text, now), diagnostics)) {
    const std::string_view api_version = document.value()["apiVersion"].str();
    if (api_version.starts_with("action.kwok.x-k8s.io/")) {
      ++recorded;
    } else if (api_version.empty() || document.name().empty()) {
      Cursor(document, diagnostics).Error("an object needs `apiVersion` and `metadata.name`");
    } else {
      objects.push_back(document.value());
    }
  }
  if (recorded > 0) {
    diagnostics.push_back(
        {.severity = Diagnostic::Severity::kWarning,
         .location = {.file = name},
         .message =
             fmt::format("{} recorded changes follow the objects, and are not played", recorded)});
  }
  if (objects.empty() && !HasErrors(diagnostics))
    diagnostics.push_back({.location = {.file = name}, .message = "this snapshot has no object"});
  return objects;
}

}  // namespace kstage
