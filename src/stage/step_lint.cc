#include "stage/step_lint.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "schema/catalog.h"

namespace kstage::stage {
namespace {

// The plain keys that start the template's unindented lines. They point into it.
std::vector<std::string_view> TopKeysOf(std::string_view source) {
  std::vector<std::string_view> keys;
  const std::string_view text = absl::StripAsciiWhitespace(source);
  // What it defines may be used at any depth.
  if (text.contains("define \"")) return keys;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    if (line.data() == text.data() && line.starts_with('{'))
      line = absl::StripLeadingAsciiWhitespace(line.substr(1));
    const std::string_view key = line.substr(0, line.find(':'));
    if (!key.empty() && key != line && std::ranges::all_of(key, absl::ascii_isalnum))
      keys.push_back(key);
  }
  return keys;
}

bool BelongsInStatus(std::string_view key, const Stage& stage, const Step& step) {
  if (const schema::Type* type = schema::Catalog::Builtin().FindType(stage.kind)) {
    const schema::Field* status = type->FindField("status");
    return type->FindField(key) == nullptr && status != nullptr &&
           status->type->FindField(key) != nullptr;
  }
  constexpr std::array<std::string_view, 5> kTop{"apiVersion", "kind", "metadata", "spec",
                                                 "status"};
  return step.subresource == "status" && !std::ranges::contains(kTop, key);
}

void LintRoot(const Stage& stage, const Step& step, const Cursor& at) {
  const std::string_view source = at.value().str();
  for (const std::string_view key : TopKeysOf(source)) {
    const size_t offset = key.data() - source.data();
    if (step.root.empty() && BelongsInStatus(key, stage, step)) {
      return at.Warn(fmt::format("the server drops \"{}\", as it is not under \"status\",", key),
                     "add \"root: status\"", offset);
    }
    const schema::Type* type = schema::Catalog::Builtin().FindType(stage.kind);
    if (key == step.root && type != nullptr && type->FindField(key) != nullptr) {
      return at.Warn(fmt::format("this writes {0}.{0}, which the server drops,", key),
                     "leave out this key, or \"root\"", offset);
    }
  }
}

}  // namespace

void LintStep(const Stage& stage, const Step& step, const Cursor& at) {
  if (step.action == Step::Action::kEvent && !step.text) {
    const size_t braces = at["message"].value().str().find("{{");
    if (braces == std::string_view::npos) return;
    at["message"].Warn("a message is not a template, so this is sent as it stands,",
                       "use \"messageTemplate\"", braces);
  }
  if (step.action != Step::Action::kPatch) return;
  if (step.text && step.patch_type != PatchType::kJson &&
      (step.subresource.empty() || step.subresource == "status")) {
    LintRoot(stage, step, at);
  }
  const Resource* resource = schema::Catalog::Builtin().FindResource(stage.kind);
  if (step.root == "status" && step.subresource.empty() && resource != nullptr &&
      resource->has_status) {
    at.WarnAtKey("the server ignores this patch of the status", "add \"subresource: status\"");
  }
}

}  // namespace kstage::stage
