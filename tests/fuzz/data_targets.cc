#include "base/time.h"
#include "base/unicode.h"
#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "endpoint/log_reader.h"
#include "fuzz/targets.h"
#include "kube/label_selector.h"
#include "kube/quantity.h"
#include "net/child_process.h"
#include "patch/field_ownership.h"
#include "patch/patch.h"
#include "schema/catalog.h"
#include "schema/normalize.h"
#include "value/document.h"
#include "value/json.h"
#include "value/json_like.h"
#include "value/json_pieces.h"
#include "value/list_items.h"
#include "value/yaml_skeletons.h"

namespace kstage::fuzz {
namespace {

// Reports an error at the last value of each level, which makes it find their places.
void ReportEdges(const Cursor& at, int depth) {
  at.ErrorAtKey("key");
  if (at.value().is_string()) at.ErrorInside("text", {"byte", at.value().str().size() / 2});
  if (depth == 0 || at.value().empty()) return;
  if (at.value().is_array()) return ReportEdges(at.items().back(), depth - 1);
  ReportEdges(at[at.value().keys().back().str()], depth - 1);
}

void Documents(std::string_view input) {
  const Result<std::string> text = ToUtf8(std::string(input));
  if (!text) return;
  static YamlSkeletons skeletons;
  Require(skeletons.Parse(*text).value_or("invalid") == ParseYaml(*text).value_or("invalid"));
  for (const std::string_view item : FindListItems(*text)) Require(text->contains(item));
  Diagnostics diagnostics;
  for (const Document& document : Document::Parse("file", *text, diagnostics)) {
    ReportEdges(Cursor(document, diagnostics), 4);
    // Aliases may expand to megabytes, and bytes that are not UTF-8 are replaced.
    if (text->contains('*') || text->contains("binary")) continue;
    const Result<Value> again = ParseYaml(ToYaml(document.value()));
    Require(again && ToJson(*again) == ToJson(document.value()));
  }
  for (const Diagnostic& diagnostic : diagnostics) Require(!diagnostic.Render().empty());
}

void Json(std::string_view input) {
  const Result<Value> whole = ParseJson(input);
  const Result<Value> pieced = ParseJsonInPieces(input, /*piece_bytes=*/4);
  Require(whole.has_value() == pieced.has_value());
  if (!whole) return;
  Require(*whole == *pieced);
  Require(*ParseJsonLike(input, whole->at(0).is_null() ? *whole : whole->at(0)) == *whole);
  Require(ParseJson(ToPrettyJson(*whole)).has_value());
}

void Manifests(std::string_view input) {
  const Result<Value> manifests = ParseJson(input);
  if (!manifests) return;
  VirtualExecutor executor;
  EmbeddedCluster cluster(executor, {});
  for (const Value& manifest : manifests->items()) {
    const Result<Value> stored = cluster.Load(manifest);
    Require(stored ? stored->is_object() : !stored.error().message.empty());
  }
  executor.RunFor(1s);
}

void Logs(std::string_view input) {
  static EventLoop loop;
  const MemoryFile file(input);
  constexpr int64_t kLimit = 100;
  int64_t size = 0;
  bool done = false;
  endpoint::LogReader reader(loop, fmt::format("/proc/self/fd/{}", file.fd()),
                             {.timestamps = true, .tail_lines = 5, .limit_bytes = kLimit},
                             [&](const Result<endpoint::LogReader::Batch>& batch) {
                               done = !batch || batch->last;
                               if (!batch) return;
                               for (const auto& piece : batch->pieces)
                                 size += std::ssize(piece.text);
                               reader.Request();
                             });
  reader.Request();
  loop.RunUntil([&] { return done; }, loop.Now() + 1min);
  Require(done && size <= kLimit);
}

// The input is a Pod and a patch.
void Patches(std::string_view input) {
  const Result<Value> pair = ParseJson(input);
  if (!pair) return;
  const schema::Type* type = schema::Catalog::Builtin().FindType({"v1", "Pod"});
  const Value& pod = pair->at(0);
  using enum PatchType;
  for (const PatchType patch_type : {kJson, kMerge, kStrategic, kApply}) {
    const Result<Value> patched = ApplyPatch(patch_type, pod, pair->at(1), type);
    if (!patched) continue;
    const Result<Value> normal = schema::Normalize(*patched, type);
    Require(!normal || schema::Normalize(*normal, type).has_value());
  }
  FieldOwnership ownership(pod["metadata"]["managedFields"], type);
  if (const auto applied =
          ownership.Apply({.name = "a", .applies = true}, pod, pair->at(1), true)) {
    ToJson(UpdateRecorder().Record(ownership.ToValue("v1"), {"b"}, applied->object, pod, type));
  }
}

void Quantities(std::string_view input) {
  const Result<Quantity> quantity = Quantity::Parse(input);
  if (!quantity) return;
  Require(Quantity::Parse(quantity->ToString()).has_value());
  const Quantity same = *quantity;
  Require((*quantity - same).is_zero());
  Require((quantity->ToInt() < 0) == (quantity->ToMilli() < 0));
  Require(!(*quantity + Quantity::FromDouble(quantity->ToDouble())).ToString().empty());
}

void Selectors(std::string_view input) {
  const Value labels = Value::Object({{"a", "b"}, {"n", "5"}});
  if (const Result<LabelSelector> selector = LabelSelector::Parse(input)) {
    const Result<LabelSelector> again = LabelSelector::Parse(selector->ToString());
    Require(again && again->Matches(labels) == selector->Matches(labels));
  }
  if (const auto selector = ParseJson(input).and_then(LabelSelector::FromValue)) {
    Require(selector->Matches(labels) || !selector->empty());
  }
}

void Times(std::string_view input) {
  if (const std::optional<Time> time = ParseTime(input)) {
    Require(ParseTime(FormatTime(*time, TimePrecision::kNanos)).has_value());
  }
  if (const std::optional<Duration> duration = ParseDuration(input)) {
    Require(ParseDuration(FormatDuration(*duration)) == duration);
  }
}

constexpr Target kDataTargets[] = {
    {"document", Documents}, {"json", Json},     {"log", Logs},
    {"manifest", Manifests}, {"patch", Patches}, {"quantity", Quantities},
    {"selector", Selectors}, {"time", Times},
};

}  // namespace

std::span<const Target> DataTargets() { return kDataTargets; }

}  // namespace kstage::fuzz
