#include "stage/step_compiler.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace kstage::stage {
namespace {

using Action = Step::Action;

Value FinalizerNames(const Cursor& list) {
  std::vector<Value> names;
  for (const Value& item : list.value().items()) names.emplace_back(item["value"].str());
  return Value::Array(names);
}

PatchType PatchTypeNamed(std::string_view name, PatchType otherwise) {
  if (name == "json") return PatchType::kJson;
  if (name == "merge") return PatchType::kMerge;
  if (name == "strategic") return PatchType::kStrategic;
  return otherwise;
}

class StepCompiler {
 public:
  StepCompiler(const Stage& stage, const CelScope& scope, bool allow_environment)
      : stage_(stage), scope_(scope), allow_environment_(allow_environment) {}

  void AddStep(const Cursor& step) {
    AddEvent(step["event"]);
    AddFinalizers(step["finalizers"]);
    AddDelete(step["delete"]);
    if (step["patch"].present()) AddPatch(step["patch"]);
    if (step["apply"].present()) AddApply(step["apply"]);
  }

  void AddNext(const Cursor& next) {
    AddEvent(next["event"]);
    AddFinalizers(next["finalizers"]);
    for (const Cursor& patch : next["patches"].items()) AddPatch(patch);
    if (next["patches"].value().empty() && !next["statusTemplate"].text().empty()) {
      const Cursor subresource = next["statusSubresource"];
      AddTemplated({.action = Action::kPatch,
                    .root = "status",
                    .subresource = subresource.present() ? subresource.text() : "status",
                    .patch_type = DefaultPatchType(),
                    .impersonate = next["statusPatchAs"]["username"].text()},
                   next["statusTemplate"]);
    }
    AddDelete(next["delete"]);
  }

  std::vector<Step> Finish() && { return std::move(steps_); }

 private:
  PatchType DefaultPatchType() const {
    return stage_.type != nullptr ? PatchType::kStrategic : PatchType::kMerge;
  }

  void Add(Step step, const Cursor& at) {
    step.path = at.path();
    if (step.action != Action::kEvent &&
        std::ranges::contains(steps_, Action::kDelete, &Step::action)) {
      return at.Warn("this never runs, as only events follow a delete,");
    }
    steps_.push_back(std::move(step));
  }

  void AddEvent(const Cursor& event) {
    if (!event.present()) return;
    const std::string type = event["type"].text();
    if (type != "Normal" && type != "Warning") {
      return event.Warn("this event is never sent", "its \"type\" must be Normal or Warning");
    }
    Step step{.action = Action::kEvent,
              .body = Value::Object({{"type", type},
                                     {"reason", event["reason"].text()},
                                     {"message", event["message"].text()},
                                     {"component", "kwok_controller"}})};
    const Cursor text = event["messageTemplate"];
    if (!text.present()) return Add(std::move(step), event);
    if (event["message"].present())
      text.ErrorAtKey(R"(give "message" or "messageTemplate", not both,)");
    AddTemplated(std::move(step), text);
  }

  void AddFinalizers(const Cursor& finalizers) {
    if (!finalizers.present()) return;
    Add({.action = Action::kFinalizers,
         .body = Value::Object({{"add", FinalizerNames(finalizers["add"])},
                                {"remove", FinalizerNames(finalizers["remove"])},
                                {"empty", finalizers["empty"].value().boolean()}})},
        finalizers);
  }

  void AddDelete(const Cursor& flag) {
    if (flag.value().boolean()) Add({.action = Action::kDelete}, flag);
  }

  void AddPatch(const Cursor& patch) {
    Step step{.action = Action::kPatch,
              .root = patch["root"].text(),
              .subresource = patch["subresource"].text(),
              .patch_type = PatchTypeNamed(patch["type"].text(), DefaultPatchType()),
              .impersonate = patch["impersonation"]["username"].text()};
    if (const Cursor source = patch["expression"]; source.present()) {
      step.expression = scope_.Compile(source);
      step.expression_path = source.path();
      if (step.expression) step.footprint = scope_.FootprintAt(source, *step.expression);
      if (!patch["template"].present()) return Add(std::move(step), source);
    }
    AddTemplated(std::move(step), patch["template"]);
  }

  void AddApply(const Cursor& apply) {
    AddTemplated({.action = Action::kApply,
                  .subresource = apply["subresource"].text(),
                  .patch_type = PatchTypeNamed(apply["type"].text(), PatchType::kApply),
                  .impersonate = apply["impersonation"]["username"].text()},
                 apply["template"]);
  }

  void AddTemplated(Step step, const Cursor& source) {
    const std::string_view whole = source.value().str();
    step.text_offset = whole.size() - absl::StripLeadingAsciiWhitespace(whole).size();
    Result<gotemplate::Template> text =
        gotemplate::Template::Compile(absl::StripAsciiWhitespace(whole), stage_.functions,
                                      {.allow_environment = allow_environment_});
    if (!text) return source.ErrorInside("template", text.error(), step.text_offset);
    for (const gotemplate::FunctionUse& use : text->function_uses()) {
      if (const Result<> known = CheckName(use); !known) {
        source.ErrorInside("template", known.error(), step.text_offset);
      }
    }
    step.text = *std::move(text);
    Add(std::move(step), source);
  }

  // The literal in `var "x"` or `matchExtraResources "x"` must name something.
  Result<> CheckName(const gotemplate::FunctionUse& use) const {
    const bool is_var = use.name == "var";
    if (!use.literal_argument.is_string() || (!is_var && use.name != "matchExtraResources"))
      return {};
    std::vector<std::string_view> names;
    if (is_var) {
      // From the document, so that a variable with an error of its own is not reported twice.
      for (const std::string_view list : {"variables", "definitions"}) {
        for (const Value& variable : stage_.document.value()["spec"][list].items()) {
          if (variable["parameters"].empty()) names.push_back(variable["name"].str());
        }
      }
    } else {
      for (const Entry& entry : stage_.entries) names.push_back(entry.name);
    }
    const std::string_view name = use.literal_argument.str();
    if (std::ranges::contains(names, name)) return {};
    const auto closest = ClosestWord(name, names);
    return FailAt(use.offset, "no {} is named \"{}\"{}", is_var ? "variable" : "entry", name,
                  closest ? fmt::format("; did you mean \"{}\"?", *closest) : "");
  }

  const Stage& stage_;
  const CelScope& scope_;
  bool allow_environment_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<gotemplate::HostFunction> OwnFunctions() {
  return {{"target", 0, 0}, {"matchExtraResources", 0, 1}, {"var", 1, 1}, {"Version", 0, 0}};
}

std::vector<Step> CompileSteps(const Cursor& spec, const Stage& stage, const CelScope& scope,
                               bool allow_environment) {
  StepCompiler compiler(stage, scope, allow_environment);
  for (const Cursor& step : spec["steps"].items()) compiler.AddStep(step);
  if (spec["steps"].value().empty()) compiler.AddNext(spec["next"]);
  return std::move(compiler).Finish();
}

}  // namespace kstage::stage
