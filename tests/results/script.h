#pragma once

#include <map>
#include <string>

#include "cli/kstage.h"
#include "patch/patch.h"
#include "results/outcome.h"
#include "results/recording.h"
#include "support/values.h"

namespace kstage::testing {

inline constexpr std::string_view kReadyPod =
    "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}";

// Writes a recording from what a test says has happened. Objects go by their names.
class Script {
 public:
  explicit Script(bool loaded = false) {
    writer_->Add({.type = results::Entry::Type::kBegin, .loaded = loaded});
  }

  // What is put before the first call of this is found.
  void At(double seconds) {
    now_ = std::llround(seconds * 1000);
    begun_ = true;
  }
  // `yaml` is merged into the object.
  void Put(const KindRef& kind, const std::string& name, std::string_view yaml) {
    Value& object = objects_[name];
    const Value before = object;
    if (before.is_null()) {
      object = Value::Object({{"apiVersion", kind.api_version}, {"kind", kind.kind}})
                   .WithPath({"metadata", "name"}, name)
                   .WithPath({"metadata", "uid"}, fmt::format("uid-{}", name));
      if (kind != kNode) object = object.WithPath({"metadata", "namespace"}, "shop");
    }
    object = Must(ApplyPatch(PatchType::kMerge, object, Yaml(yaml), nullptr));
    using enum results::Entry::Type;
    writer_->Add({begun_ ? kChange : kFound, now_, before, object});
  }
  void Remove(const std::string& name) {
    writer_->Add({results::Entry::Type::kChange, now_, objects_.extract(name).mapped()});
  }

  // Gives the path of the file.
  std::string EndAt(double seconds) {
    At(seconds);
    writer_->Add({.time = now_});
    Must(writer_->Finish());
    return path_;
  }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_.path() / "script.run";
  std::unique_ptr<results::RecordingWriter> writer_ = Must(results::RecordingWriter::Create(path_));
  results::Millis now_ = 0;
  bool begun_ = false;
  std::map<std::string, Value> objects_;
};

inline std::string Requesting(std::string_view requests) {
  return fmt::format(
      "spec: {{containers: [{{name: main, image: i, resources: {{requests: {{{}}}}}}}]}}",
      requests);
}

inline std::vector<results::Entry> EntriesOf(const std::string& path) {
  std::vector<results::Entry> entries;
  Must(
      results::ReadRecording(path, [&](const results::Entry& entry) { entries.push_back(entry); }));
  return entries;
}

// As it reads back from JSON, in which 60.0 is 60.
inline Value OutcomeIn(const std::string& path, const std::string& label = "") {
  results::Run run;
  for (const results::Entry& entry : EntriesOf(path)) run.Add(entry);
  return Json(ToJson(results::OutcomeOf(run, {}, label)));
}

// Runs kstage, which must succeed, and gives its output.
inline std::string OutputOf(std::vector<std::string> arguments, const std::string& input = "") {
  const Finished run = Kstage(std::move(arguments), {.input = input});
  if (run.exit_code != 0) throw std::runtime_error(run.err + run.out);
  return run.out;
}

}  // namespace kstage::testing
