#include "explain/clause_explanation.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

#include "base/text.h"
#include "kube/object.h"
#include "stage/selector_reader.h"
#include "value/json.h"

namespace kstage {
namespace {

using Kind = cel::Expr::Kind;

std::string_view SourceAt(const stage::Stage& stage, const FieldPath& path) {
  const Value* value = &stage.document.value();
  for (const auto& step : path) {
    const auto* key = std::get_if<std::string>(&step);
    value = key != nullptr ? &(*value)[*key] : &value->at(std::get<size_t>(step));
  }
  return value->str();
}

std::string TextOf(const cel::Expr& expr, std::string_view source) {
  return stage::Condensed(source.substr(expr.begin, expr.end - expr.begin));
}

Value Outcome(std::string_view text, std::string_view place, const Result<bool>& passed,
              const std::vector<Value>& values) {
  const Value outcome = Value::Object({{"text", text},
                                       {"place", place},
                                       {"result", passed.value_or(false) ? "pass" : "fail"},
                                       {"values", Value::Array(values)}});
  return passed ? outcome : outcome.With("result", "error").With("error", passed.error().message);
}

Value JqValue(const jq::Program& program, const Value& input, Time now) {
  const Value of = Value::Object({{"of", stage::Condensed(program.source())}});
  jq::Outputs outputs;
  const Result<> run = program.Run(input, now, outputs);
  return run ? of.With("outputs", WithObjectsNamed(Value::Array(outputs)))
             : of.With("error", run.error().message);
}

Value CelValue(std::string_view text, const Result<cel::Datum>& datum) {
  return datum ? Value::Object({{"of", text}, {"value", WithObjectsNamed(datum->ToValue())}})
               : Value::Object({{"of", text}, {"error", datum.error().message}});
}

// Adds the fields that `expr` selects from a macro's variable. False if it also uses it whole.
bool AddFieldsRead(const cel::Expr& expr, std::string_view variable,
                   std::set<std::string>& fields) {
  const auto is_variable = [&](const cel::Expr& part) {
    return part.kind == Kind::kIdentifier && part.name == variable;
  };
  if (expr.kind == Kind::kSelect && is_variable(expr.operands[0])) {
    fields.insert(expr.name);
    return true;
  }
  return !is_variable(expr) && std::ranges::all_of(expr.operands, [&](const cel::Expr& operand) {
    return AddFieldsRead(operand, variable, fields);
  });
}

// Collects the values that a condition compares or passes to a function.
class OperandReader {
 public:
  OperandReader(std::string_view source, const cel::Environment& environment,
                cel::Activation& activation)
      : source_(source), environment_(environment), activation_(activation) {}

  void AddCondition(const cel::Expr& condition) {
    const std::vector<cel::Expr>& operands = condition.operands;
    if (std::ranges::contains(std::array{Kind::kAnd, Kind::kOr, Kind::kNot}, condition.kind)) {
      for (const cel::Expr& operand : operands) AddCondition(operand);
    } else if (IsCall(condition, "has", 1)) {
      const bool set = Evaluate(condition).value_or(cel::Datum()).boolean();
      set ? Add(operands[0]) : Push(CelValue(TextOf(operands[0], source_), cel::Datum()));
    } else if (IsCall(condition, "owns", 2)) {
      AddMetadata(operands[0], "uid");
      AddMetadata(operands[1], "ownerReferences");
    } else if (IsCall(condition, "selects", 2)) {
      Add(operands[0]);
      AddMetadata(operands[1], "labels");
    } else if (IsCall(condition, "OOM", 2)) {
      AddList(operands[0], {"name", "usage"});
      AddList(operands[1], {"name", "resources"});
    } else if (operands.empty() || IsCallOfVariable(condition) || condition.kind == Kind::kSelect ||
               condition.kind == Kind::kIndex) {
      Add(condition);
    } else if (std::ranges::all_of(operands, std::bind_front(&OperandReader::Compiles, this))) {
      for (const cel::Expr& operand : operands) Add(operand);
    } else {
      AddRangeOf(condition);
    }
  }

  const std::vector<Value>& values() const { return values_; }

 private:
  static bool IsCall(const cel::Expr& expr, std::string_view name, size_t arguments) {
    return expr.kind == Kind::kCall && expr.name == name && expr.operands.size() == arguments;
  }

  static bool IsCallOfVariable(const cel::Expr& expr) {
    return expr.kind == Kind::kMethod && expr.operands[0].kind == Kind::kIdentifier &&
           expr.operands[0].name == "vars";
  }

  bool Compiles(const cel::Expr& expr) const {
    return cel::Program::Compile(expr, environment_).has_value();
  }

  Result<cel::Datum> Evaluate(const cel::Expr& expr) {
    KSTAGE_ASSIGN(const cel::Program program, cel::Program::Compile(expr, environment_));
    return program.Evaluate(activation_);
  }

  void Add(const cel::Expr& expr) {
    const Result<cel::Program> program = cel::Program::Compile(expr, environment_);
    if (!program || (program->slots().empty() && program->is_pure())) return;
    Push(CelValue(TextOf(expr, source_), program->Evaluate(activation_)));
  }

  // A macro's other arguments mean nothing outside it.
  void AddRangeOf(const cel::Expr& macro) {
    std::set<std::string> fields;
    const bool narrows = macro.kind == Kind::kMethod && macro.operands.size() == 3 &&
                         AddFieldsRead(macro.operands[2], macro.operands[1].name, fields);
    narrows && !fields.empty() ? AddList(macro.operands[0], fields) : Add(macro.operands[0]);
  }

  // With only these fields of each item, so that the others do not crowd them out.
  void AddList(const cel::Expr& list, const std::set<std::string>& fields) {
    const Value whole = Evaluate(list).value_or(cel::Datum()).ToValue();
    if (whole.items().empty() || whole != WithObjectsNamed(whole) ||
        !std::ranges::all_of(whole.items(), &Value::is_object)) {
      return Add(list);
    }
    std::vector<Value> items;
    for (const Value& item : whole.items()) {
      Value& part = items.emplace_back(Value::Object());
      for (const std::string& field : fields) {
        if (item.has(field)) part = part.With(field, item[field]);
      }
    }
    Push(Value::Object(
        {{"of", fmt::format("{}{{{}}}", TextOf(list, source_), fmt::join(fields, ", "))},
         {"value", Value::Array(items)}}));
  }

  void AddMetadata(const cel::Expr& object, std::string_view field) {
    Push(CelValue(fmt::format("{}.metadata.{}", TextOf(object, source_), field),
                  Evaluate(object).transform([&](const cel::Datum& datum) {
                    return cel::Datum::Borrow(datum.ToValue()["metadata"][field]);
                  })));
  }

  void Push(const Value& value) {
    if (!std::ranges::contains(values_, value)) values_.push_back(value);
  }

  std::string_view source_;
  const cel::Environment& environment_;
  cel::Activation& activation_;
  std::vector<Value> values_;
};

std::string Shortened(const Value& value) {
  constexpr size_t kLongest = 160;
  return Abridged(ToJson(value), kLongest);
}

}  // namespace

ClauseExplainer::ClauseExplainer(stage::Evaluation evaluation)
    : evaluation_(std::move(evaluation)), scope_(evaluation_.stage()) {
  for (const stage::Variable& variable : evaluation_.stage().variables) {
    scope_.Declare(variable);
  }
}

std::vector<Value> ClauseExplainer::OnTarget(const stage::Clause& clause) {
  return Explain(clause, {evaluation_.target(), nullptr});
}

std::vector<Value> ClauseExplainer::OnCandidate(const stage::Clause& clause,
                                                const stage::Entry& entry, const Value& candidate) {
  return Explain(clause, {candidate, &entry});
}

Value ClauseExplainer::ValueOf(const stage::Computed& computed) {
  if (const auto* program = std::get_if<jq::Program>(&computed.program)) {
    return JqValue(*program, evaluation_.target(), evaluation_.Now());
  }
  return CelValue(stage::Condensed(SourceAt(evaluation_.stage(), computed.path)),
                  std::get<cel::Program>(computed.program).Evaluate(evaluation_));
}

std::vector<Value> ClauseExplainer::Explain(const stage::Clause& clause, const Subject& subject) {
  Value seen;
  if (const auto* test = std::get_if<stage::MetadataTest>(&clause.test)) {
    seen = Value::Object({{"of", fmt::format("{}[{}]", test->map, ToJson(test->key))},
                          {"value", subject.self["metadata"][test->map][test->key.str()]}});
  } else if (const auto* jq = std::get_if<stage::JqTest>(&clause.test)) {
    seen = JqValue(jq->program, subject.self, evaluation_.Now());
  } else {
    return ExplainCel(clause, subject);
  }
  return {Outcome(clause.text, PlaceOf(evaluation_.stage(), clause.path),
                  Passes(clause, subject.self, evaluation_), {seen})};
}

std::vector<Value> ClauseExplainer::ExplainCel(const stage::Clause& clause,
                                               const Subject& subject) {
  const std::string_view source = SourceAt(evaluation_.stage(), clause.path);
  const cel::Expr whole = cel::Parse(source).value();
  const cel::Environment environment =
      subject.entry != nullptr ? scope_.ForEntry(*subject.entry) : scope_.environment();
  const auto with_self = [&](stage::Evaluation& evaluation, const auto& use) {
    if (subject.entry == nullptr) return use(evaluation);
    stage::CandidateActivation activation(*subject.entry, subject.self, &evaluation);
    return use(activation);
  };
  std::vector<Value> outcomes;
  for (const cel::Expr* condition : cel::Conjuncts(whole)) {
    const std::string text = TextOf(*condition, source);
    // The planner has split an entry's expressions already.
    if (clause.text != text && clause.text != stage::Condensed(source)) continue;
    // On a copy, so that Rand() gives the operand the number that it then gives the test.
    stage::Evaluation copy = evaluation_;
    const std::vector<Value> values = with_self(copy, [&](cel::Activation& activation) {
      OperandReader reader(source, environment, activation);
      reader.AddCondition(*condition);
      return reader.values();
    });
    const stage::Clause part{.test = cel::Program::Compile(*condition, environment).value()};
    const Result<bool> passed = with_self(evaluation_, [&](cel::Activation& activation) {
      return Passes(part, subject.self, activation);
    });
    outcomes.push_back(
        Outcome(text, PlaceOf(evaluation_.stage(), clause.path, condition->begin), passed, values));
  }
  return outcomes;
}

Value WithObjectsNamed(const Value& value) {
  const auto named = [](const Value& item) -> Value {
    const ObjectView view(item);
    return view.kind().empty() || view.name().empty() ? item : Value(view.Describe());
  };
  if (!value.is_array()) return named(value);
  std::vector<Value> items;
  for (const Value& item : value.items()) items.push_back(named(item));
  return Value::Array(items);
}

std::string PlaceOf(const stage::Stage& stage, const FieldPath& path,
                    std::optional<size_t> offset) {
  return stage.document.Locate({.path = path, .scalar_offset = offset}).ToString();
}

std::string ValueText(const Value& value) {
  const std::string_view of = value["of"].str();
  if (value.has("error")) return fmt::format("{} fails: {}", of, value["error"].str());
  const Value& outputs = value["outputs"];
  if (outputs.is_array() && outputs.empty()) return fmt::format("{} gives nothing", of);
  if (outputs.size() > 1) return fmt::format("{} gives each of {}", of, Shortened(outputs));
  const Value& one = outputs.is_array() ? outputs.at(0) : value["value"];
  return fmt::format("{} is {}", of, one.is_null() ? "unset" : Shortened(one));
}

}  // namespace kstage
