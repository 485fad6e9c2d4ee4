#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/cel/syntax.h"
#include "stage/stage.h"

// What a selector's conditions say of single fields, in one form for labels, jq and CEL.
namespace kstage::stage {

// Something that is true of every object that passes a condition.
struct FieldDemand {
  // The keys that lead to the field.
  std::vector<std::string> field;
  JqTest::Operator op;
  std::vector<std::string> values;
};

// Each gives nothing for a condition that is not plainly about one field.
std::optional<FieldDemand> DemandOf(const MetadataTest& test);
std::optional<FieldDemand> DemandOf(const JqTest& test);
// `condition` is about the variable `self`.
std::optional<FieldDemand> DemandOf(const cel::Expr& condition);

// Whether no object can meet both.
bool Contradict(const FieldDemand& a, const FieldDemand& b);

}  // namespace kstage::stage
