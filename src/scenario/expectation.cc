#include "scenario/expectation.h"

#include "scenario/pattern.h"
#include "schema/catalog.h"

namespace kstage {
namespace {

void ReadCondition(const Cursor& at, const cel::Environment& environment,
                   Expectation& expectation) {
  Result<cel::Program> program = cel::Program::Compile(at.value().str(), environment);
  if (!program) return at.ErrorInside("CEL", program.error());
  if (program->slots().empty()) {
    at.Error("this condition reads no object, so it checks nothing,", "use self or saved.NAME");
  }
  expectation.cel = *std::move(program);
  expectation.cel_source = at.text();
}

void CheckCounts(const Cursor& at, const ObjectQuery& objects, const Expectation& expectation) {
  if (expectation.writes && !at["holds"].present()) {
    at["writes"].ErrorAtKey(R"("writes" needs "holds", the time in which they are counted,)",
                            "add, for example, holds: 1m");
  }
  if (!objects.name.empty() && expectation.count > 1) {
    at["count"].Error("only one object can have this name, so the count is never reached,");
  }
}

}  // namespace

bool ObjectQuery::Selects(const Value& object) const {
  const ObjectView view(object);
  return !object.is_null() && (view.ns().empty() || view.ns() == ns) &&
         (name.empty() || view.name() == name) && (!selector || selector->Matches(view.labels()));
}

std::string ObjectQuery::Describe() const {
  return fmt::format("{}{}{}{}", kind.kind, name.empty() ? "" : fmt::format(" \"{}\"", name),
                     selector ? " with " + selector->ToString() : "",
                     ns == "default" ? "" : fmt::format(" in namespace \"{}\"", ns));
}

const schema::Type* ObjectQuery::type() const {
  const bool typed = kind.api_version == "v1" && (kind.kind == "Pod" || kind.kind == "Node");
  return typed ? schema::Catalog::Builtin().FindType(kind) : nullptr;
}

std::optional<Duration> ReadDuration(const Cursor& at) {
  if (!at.present()) return std::nullopt;
  const std::optional<Duration> duration = ParseDuration(at.value().str());
  if (duration >= 0s) return duration;
  at.Error(fmt::format("\"{}\" is not a duration", at.text()), "write one like 30s or 1m30s");
  return std::nullopt;
}

Expectation ReadExpectation(const Cursor& at, const ObjectQuery& objects,
                            const cel::Environment& environment) {
  Expectation expectation{.match = at["match"].value(), .seen = at["seen"].value()};
  const schema::Type* type = schema::Catalog::Builtin().FindType(objects.kind);
  if (at["match"].present()) CheckPattern(at["match"], type);
  if (at["cel"].present()) ReadCondition(at["cel"], environment, expectation);
  for (const Cursor& state : at["seen"].items()) CheckPattern(state, type);
  if (at["seen"].present() && expectation.seen.empty()) {
    at["seen"].Error("\"seen\" lists no state, so it checks nothing,");
  }
  if (at["count"].present()) expectation.count = at["count"].value().integer();
  if (at["writes"].present()) expectation.writes = at["writes"].value().integer();
  expectation.within = ReadDuration(at["within"]).value_or(expectation.within);
  const std::optional<Duration> holds = ReadDuration(at["holds"]);
  if (holds == 0s) at["holds"].Error("\"holds\" must be longer than zero");
  expectation.holds = holds.value_or(0s);
  CheckCounts(at, objects, expectation);

  expectation.about_objects = false;
  for (const std::string_view field : {"name", "selector", "match", "cel", "seen", "count"}) {
    expectation.about_objects |= at.value().has(field);
  }
  if (!expectation.about_objects && !at.value().has("writes")) {
    at.ErrorAtKey("this expect checks nothing",
                  "add a name, a selector, match, cel, seen, count or writes");
  }
  return expectation;
}

}  // namespace kstage
