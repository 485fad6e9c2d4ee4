#pragma once

#include <deque>

#include "schema/type.h"
#include "value/value.h"

namespace kstage::schema {

// The types that one `openAPIV3Schema` of a CRD describes. A null schema allows any field.
class CrdTypes {
 public:
  explicit CrdTypes(Value schema);
  CrdTypes(const CrdTypes&) = delete;
  CrdTypes& operator=(const CrdTypes&) = delete;

  const Value& schema() const { return schema_; }
  const Type* root() const { return root_; }

 private:
  Type* Convert(const Value& schema);
  void ConvertObject(const Value& schema, Type& type);
  void AddResourceFields(Type& type);

  Value schema_;
  std::deque<Type> types_;
  const Type* root_ = nullptr;
};

}  // namespace kstage::schema
