#include "snapshot/snapshot_file.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <zlib.h>

#include <array>
#include <cstring>

#include "base/file.h"
#include "base/unicode.h"
#include "kube/object.h"
#include "net/child_process.h"
#include "value/document.h"

namespace kstage {
namespace {

Result<> Taken(const std::string& path) {
  return Fail("{} exists; remove it, or name another file", path);
}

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

constexpr std::string_view kOffsetOpening = "$(time-offset-nanosecond";

std::string WithAbsoluteTimes(std::string_view text, Time now) {
  constexpr size_t kLongestOffset = 200;
  std::string result;
  for (size_t at = 0; (at = text.find(kOffsetOpening)) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + kOffsetOpening.size());
    const size_t end = text.substr(0, kLongestOffset).find(')');
    int64_t offset = 0;
    if (end == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, end), &offset)) {
      result += kOffsetOpening;
      continue;
    }
    result += FormatTime(SaturatingAdd(now, Duration(offset)), TimePrecision::kMicros);
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

Value WithEveryOffsetResolved(const Value& value, Time now) {
  if (value.str().contains(kOffsetOpening)) return WithAbsoluteTimes(value.str(), now);
  if (value.empty()) return value;
  std::vector<Value> parts;
  for (const Value& part : value.is_array() ? value.items() : value.values())
    parts.push_back(WithEveryOffsetResolved(part, now));
  return value.is_array() ? Value::Array(parts) : value.WithValues(parts);
}

// `kwokctl snapshot export` puts an offset in place of every time, even inside users' data, and so
// also in the creation time. In an object that has a real one, what looks like an offset is data.
// An object without any was written by hand, and may use offsets in its status.
Value WithOffsetsResolved(const Value& object, Time now) {
  const ObjectView view(object);
  const Value& created = view.metadata()["creationTimestamp"];
  if (created.str().starts_with(kOffsetOpening)) return WithEveryOffsetResolved(object, now);
  if (!created.is_null() || view.status().is_null()) return object;
  return object.With("status", WithEveryOffsetResolved(view.status(), now));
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

Result<> CheckIsNew(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) return {};
  return Taken(path);
}

Result<> WriteSnapshot(const std::string& path, std::string_view bytes) {
  // Of several writers, only one can make the empty file that holds the place.
  if (!UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) {
    if (errno == EEXIST) return Taken(path);
    return Fail("cannot write {}: {}", path, std::strerror(errno));
  }
  Result<> written = WriteFile(path, bytes, 0600);
  if (!written) unlink(path.c_str());
  return written;
}

std::vector<Value> ReadSnapshot(const std::string& path, Time now, Diagnostics& diagnostics) {
  Result<std::string> bytes = ReadFile(path == "-" ? "/dev/stdin" : path);
  if (!bytes) {
    diagnostics.push_back({.message = bytes.error().message});
    return {};
  }
  const std::string name = path == "-" ? "<stdin>" : path;
  Result<std::string> text = TextOf(*std::move(bytes));
  if (!text) {
    diagnostics.push_back({.location = {.file = name}, .message = text.error().message});
    return {};
  }
  std::vector<Value> objects;
  size_t recorded = 0;
  for (const Document& document : Document::Parse(name, *std::move(text), diagnostics)) {
    const std::string_view api_version = document.value()["apiVersion"].str();
    if (api_version.starts_with("action.kwok.x-k8s.io/")) {
      ++recorded;
    } else if (api_version.empty() || document.name().empty()) {
      Cursor(document, diagnostics).Error("an object needs `apiVersion` and `metadata.name`");
    } else {
      objects.push_back(WithOffsetsResolved(document.value(), now));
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
