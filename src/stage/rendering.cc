#include "stage/rendering.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/version.h"
#include "stage/active_stage.h"
#include "stage/step_compiler.h"
#include "value/yaml.h"

namespace kstage::stage {
namespace {

class TemplateHost final : public gotemplate::Host {
 public:
  TemplateHost(Evaluation& evaluation, RenderContext context)
      : evaluation_(evaluation), context_(context) {}

  Time Now() override { return evaluation_.Now(); }
  Time StartTime() override { return context_.start_time; }
  Random& random() override { return context_.random; }

  Result<Value> Call(size_t function, std::span<const Value> args) override {
    switch (
        static_cast<OwnFunction>(std::min(function, static_cast<size_t>(OwnFunction::kCount)))) {
      case OwnFunction::kTarget:
        return evaluation_.target();
      case OwnFunction::kMatchExtraResources:
        return args.empty() ? AllSets() : SetNamed(args[0].str());
      case OwnFunction::kVar:
        return VariableNamed(args[0].str());
      case OwnFunction::kVersion:
        return Version();
      case OwnFunction::kCount:
        break;
    }
    return context_.host.Call(stage().functions[function].name, evaluation_.target(), args);
  }

 private:
  const Stage& stage() const { return evaluation_.stage(); }

  Result<Value> AllSets() {
    std::vector<Value> members;
    for (size_t i = 0; i < stage().entries.size(); ++i) {
      KSTAGE_ASSIGN(const Value set, evaluation_.Set(i));
      members.append_range(set.items());
    }
    return Value::Array(members);
  }

  Result<Value> SetNamed(std::string_view name) {
    const auto found = std::ranges::find(stage().entries, name, &Entry::name);
    if (name.empty() || found == stage().entries.end())
      return Fail("no entry is named \"{}\"", name);
    return evaluation_.Set(found - stage().entries.begin());
  }

  Result<Value> VariableNamed(std::string_view name) {
    const auto found = std::ranges::find(stage().variables, name, &Variable::name);
    if (found == stage().variables.end() || found->is_function)
      return Fail("no variable is named \"{}\"", name);
    return evaluation_.Variable(found - stage().variables.begin()).transform(&cel::Datum::ToValue);
  }

  Evaluation& evaluation_;
  RenderContext context_;
};

// The output around the fault, since the template's own lines say little about it.
Error InOutput(const Error& error, std::string_view output) {
  constexpr size_t kContext = 200;
  const size_t offset = std::min(error.offset.value_or(0), output.size());
  std::string excerpt;
  const size_t start = offset < kContext ? 0 : output.rfind('\n', offset - kContext) + 1;
  const std::string_view shown = output.substr(start, output.find('\n', offset) - start);
  for (const auto line : std::views::split(shown.substr(0, 10 * kContext), '\n')) {
    if (absl::StripAsciiWhitespace(std::string_view(line)).empty()) continue;
    excerpt += fmt::format("\n    | {}", std::string_view(line));
  }
  return {fmt::format("the template's output is not YAML: {}, at the end of:{}", error.message,
                      excerpt)};
}

Result<Value> UnderRoot(const Step& step, const Value& patch) {
  if (step.patch_type != PatchType::kJson) {
    Value whole = step.root.empty() ? patch : Value::Object({{step.root, patch}});
    if (whole.is_object()) return whole;
    return Fail("the {} must give an object, not a {}", step.text ? "template" : "expression",
                patch.type_name());
  }
  if (!patch.is_array()) return Fail("a JSON patch must be a list, not a {}", patch.type_name());
  if (step.root.empty()) return patch;
  std::vector<Value> operations;
  for (const Value& operation : patch.items()) {
    operations.push_back(
        operation.With("path", fmt::format("/{}{}", step.root, operation["path"].str())));
  }
  return Value::Array(operations);
}

class Renderer {
 public:
  Renderer(Evaluation& evaluation, RenderContext context)
      : evaluation_(evaluation), target_(evaluation.target()), host_(evaluation, context) {}

  // The field of the Stage that the last error is in.
  const FieldPath& at() const { return *at_; }

  Result<> Add(const Step& step) {
    at_ = &step.path;
    switch (step.action) {
      case Step::Action::kEvent:
        if (step.text) break;
        writes_.push_back(Write::To(target_, Write::Action::kEvent, step.body));
        return {};
      case Step::Action::kFinalizers:
        writes_.push_back(Write::To(target_, Write::Action::kFinalizers, step.body));
        return {};
      case Step::Action::kDelete:
        writes_.push_back(
            Write::To(target_, Write::Action::kDelete, Value::Object({{"gracePeriodSeconds", 0}})));
        return {};
      case Step::Action::kPatch:
        if (step.text) break;
        return AddPatch(step, "");
      case Step::Action::kApply:
        break;
    }
    Result<std::string> output = step.text->Render(target_, host_);
    if (!output)
      return FailAt(output.error().offset.value_or(0) + step.text_offset, "{}",
                    output.error().message);
    if (step.action == Step::Action::kEvent) {
      writes_.push_back(
          Write::To(target_, Write::Action::kEvent, step.body.With("message", *output)));
      return {};
    }
    return step.action == Step::Action::kPatch ? AddPatch(step, *output) : AddApply(step, *output);
  }

  std::vector<Write> Finish() && {
    const auto first = std::ranges::find_if(
        writes_, [](const Write& write) { return write.action != Write::Action::kEvent; });
    if (first != writes_.end()) std::rotate(writes_.begin(), first, first + 1);
    return std::move(writes_);
  }

 private:
  Result<> AddPatch(const Step& step, const std::string& output) {
    const bool blank = absl::StripAsciiWhitespace(output).empty();
    Result<Value> body = blank ? Value() : evaluation_.active().outputs().Parse(output);
    if (!body) return std::unexpected(InOutput(body.error(), output));
    if (step.expression) {
      KSTAGE_ASSIGN(body, WithComputedFields(step, *body));
    }
    if (body->is_null() && (blank || step.root.empty() || step.patch_type == PatchType::kJson))
      return {};
    KSTAGE_ASSIGN(const Value patch, UnderRoot(step, *body));
    Write write = Write::GuardedPatch(target_, patch);
    write.guard_only_if_first = true;
    Push(step, std::move(write));
    return {};
  }

  Result<Value> WithComputedFields(const Step& step, const Value& rendered) {
    const FieldPath* const outer = std::exchange(at_, &step.expression_path);
    KSTAGE_ASSIGN(const cel::Datum datum, evaluation_.ComputedBy(step));
    at_ = outer;
    const Value computed = datum.ToValue();
    if (rendered.is_null() || computed.is_null()) return rendered.is_null() ? computed : rendered;
    if (!rendered.is_object() || !computed.is_object()) {
      return Fail("a template and an expression can be joined only if both give objects");
    }
    std::vector<Value::Member> members;
    for (const Value* part : {&rendered, &computed}) {
      for (const auto& [key, value] : part->members()) members.emplace_back(key, value);
    }
    return Value::Object(members);
  }

  Result<> AddApply(const Step& step, const std::string& output) {
    const Result<std::vector<YamlDocument>> documents = ParseYamlStream(output);
    if (!documents) return std::unexpected(InOutput(documents.error(), output));
    for (const YamlDocument& document : *documents) {
      if (!document.value.is_null()) KSTAGE_TRY(AddObject(step, document.value));
    }
    return {};
  }

  Result<> AddObject(const Step& step, const Value& object) {
    const ObjectView view(object);
    if (view.api_version().empty() || view.kind().empty()) {
      return Fail("each object of an apply needs `apiVersion` and `kind`");
    }
    if (view.name().empty() &&
        (view.metadata()["generateName"].str().empty() || !step.subresource.empty())) {
      return Fail("the {} of this apply has no `metadata.name`", view.kind());
    }
    Write write{.action = step.subresource.empty() ? Write::Action::kUpsert : Write::Action::kPatch,
                .kind = KindRef::Of(view.object()),
                .key = {view.ns().empty() ? ObjectView(target_).ns() : view.ns(), view.name()},
                .body = object,
                .field_manager = "kwok"};
    if (const Value* member = FindAmong(members(), write)) {
      write = Write::GuardedPatch(*member, object);
      write.field_manager = ("kstage-" + evaluation_.stage().name).substr(0, kLongestManager);
    } else if (FindAmong({{Identity(target_), target_}}, write) != nullptr) {
      write.action = Write::Action::kPatch;
      write.uid = ObjectView(target_).uid();
    }
    Push(step, std::move(write));
    return {};
  }

  void Push(const Step& step, Write write) {
    write.patch_type = step.patch_type;
    write.subresource = step.subresource;
    write.impersonate = step.impersonate;
    write.notes_dropped_fields = true;
    writes_.push_back(std::move(write));
  }

  using Objects = absl::flat_hash_map<Value, Value>;
  static constexpr size_t kLongestManager = 128;

  static Value Identity(const Value& object) {
    const ObjectKey key = ObjectKey::Of(object);
    return Value::Array({object["apiVersion"], object["kind"], key.ns, key.name});
  }

  // The write's namespace may be the target's, lent to a kind that has none.
  static const Value* FindAmong(const Objects& objects, const Write& write) {
    for (const Value& ns : {write.key.ns, Value("")}) {
      const auto found =
          objects.find(Value::Array({write.kind.api_version, write.kind.kind, ns, write.key.name}));
      if (found != objects.end()) return &found->second;
    }
    return nullptr;
  }

  const Objects& members() {
    if (!members_) {
      members_.emplace();
      const Value inputs = evaluation_.Inputs();
      for (const Value& set : inputs.items()) {
        for (const Value& member : set.items()) members_->emplace(Identity(member), member);
      }
    }
    return *members_;
  }

  Evaluation& evaluation_;
  const Value& target_;
  TemplateHost host_;
  const FieldPath* at_ = nullptr;
  std::optional<Objects> members_;
  std::vector<Write> writes_;
};

}  // namespace

Result<std::vector<Write>> Render(Evaluation& evaluation, RenderContext context) {
  Renderer renderer(evaluation, context);
  for (const Step& step : evaluation.stage().steps) {
    if (const Result<> added = renderer.Add(step); !added) {
      return Fail("{}", evaluation.stage().Place(renderer.at(), added.error()));
    }
  }
  return std::move(renderer).Finish();
}

}  // namespace kstage::stage
