#include "cluster/embedded/refusal.h"

#include "cluster/embedded/editing.h"

namespace kstage::embedded {
namespace {

Value IfAny(std::string_view text) { return text.empty() ? Value() : Value(text); }

Value Details(std::string_view api_version, std::string_view kind, std::string_view name) {
  return WithDefaults(
      {}, {{"group", IfAny(GroupOf(api_version))}, {"kind", kind}, {"name", IfAny(name)}});
}

std::string WithGroup(std::string_view word, std::string_view api_version) {
  const std::string_view group = GroupOf(api_version);
  return fmt::format("{}{}{}", word, group.empty() ? "" : ".", group);
}

}  // namespace

std::string Subject(const Resource& resource, std::string_view name) {
  const std::string plural = WithGroup(resource.plural, resource.api_version);
  return name.empty() ? plural : fmt::format("{} {:?}", plural, name);
}

Refusal RefuseAbout(int code, std::string reason, const Resource& resource, std::string_view name,
                    std::string_view why) {
  Refusal refusal =
      Refuse(code, std::move(reason), fmt::format("{} {}", Subject(resource, name), why));
  refusal.error().details = Details(resource.api_version, resource.plural, name);
  return refusal;
}

Refusal Conflict(const Request& request, std::string_view why) {
  Refusal refusal = RefuseAbout(409, "Conflict", *request.resource, request.name, "");
  refusal.error().message = fmt::format("Operation cannot be fulfilled on {}: {}",
                                        Subject(*request.resource, request.name), why);
  return refusal;
}

Refusal Invalid(const KindRef& kind, std::string_view name, const validation::FieldErrors& errors) {
  Refusal refusal =
      Invalid(WithGroup(kind.kind, kind.api_version), name, validation::Describe(errors));
  refusal.error().details = Details(kind.api_version, kind.kind, name);
  for (const auto& [field, reason, message] : errors)
    refusal = Because(std::move(refusal), reason, message, field);
  return refusal;
}

Refusal Invalid(const KindRef& kind, std::string_view name, std::string path, const Value& value,
                absl::FunctionRef<void(const validation::Field&)> report) {
  validation::FieldErrors errors;
  report(validation::Field(value, std::move(path), errors));
  return Invalid(kind, name, errors);
}

Refusal Because(Refusal refusal, std::string_view reason, std::string_view message,
                std::string_view field) {
  Value& details = refusal.error().details;
  details = details.With(
      "causes",
      details["causes"].Appended(WithDefaults(
          {}, {{"field", IfAny(field)}, {"message", message}, {"reason", IfAny(reason)}})));
  return refusal;
}

}  // namespace kstage::embedded
