#include "apiserver/presentation.h"

#include "apiserver/json_path.h"
#include "cluster/embedded/editing.h"
#include "cluster/embedded/refusal.h"
#include "cluster/embedded/server/builtin_versions.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

Value BuiltinCell(const Column& column, const Value& object, Time now) {
  if (column.compute != nullptr) return column.compute(ObjectView(object), now);
  const Value found = FirstAt(object, column.path);
  if (column.fallback == "0") return found.integer();
  if (found.is_number()) return ToJson(found);
  return found.str().empty() ? Value(column.fallback) : found;
}

// Null unless the value suits the column's type.
Value CrdCell(const Value& column, const Value& object, Time now) {
  Value found = FirstAt(object, column["jsonPath"].str());
  const Value& type = column["type"];
  if (found.is_null()) return found;
  if (type == "string") return found.is_string() ? found : Value(ToJson(found));
  if (type == "date" && found.is_string())
    return ParseTime(found.str()) ? AgeOf(found, now) : "<invalid>";
  const bool suits = type == "boolean" ? found.is_bool() : type != "date" && found.is_number();
  return suits ? found : Value();
}

Value ColumnDefinition(const Value& name, const Value& type, const Value& format, int64_t priority,
                       const Value& description = "") {
  return Value::Object({{"name", name},
                        {"type", type},
                        {"format", format},
                        {"priority", priority},
                        {"description", description}});
}

}  // namespace

ApiResult<Presentation> Presentation::For(const RequestInfo& info, const HttpHeaders& headers,
                                          const schema::KindInfo& kind) {
  Presentation self;
  KSTAGE_ASSIGN(self.form_,
                Form::AcceptedBy(headers, kind.builtin,
                                 info.verb == "list" || info.verb == "deletecollection"));
  self.kind_ = kind.resource.ref();
  self.builtin_ = kind.builtin;
  self.list_kind_ = kind.definition["names"]["listKind"].str();
  if (self.list_kind_.empty()) self.list_kind_ = kind.resource.kind + "List";
  if (!self.is_table()) return self;
  self.row_object_ = info.target.First("includeObject");
  if (const std::string& given = self.row_object_;
      !given.empty() && given != "None" && given != "Object" && given != "Metadata")
    return embedded::BadRequest("includeObject must be None, Object or Metadata");
  self.columns_ = ColumnsOf(kind.builtin ? kind.resource.kind : "");
  self.crd_columns_ = kind.version["additionalPrinterColumns"];
  if (!kind.builtin) self.columns_.back().type = "date";
  if (!self.crd_columns_.empty()) self.columns_.pop_back();
  return self;
}

Value Presentation::MetadataOf(const Value& object) const {
  return Value::Object({{"apiVersion", form_.meta_version},
                        {"kind", "PartialObjectMetadata"},
                        {"metadata", object["metadata"]}});
}

Value Presentation::Cells(const Value& object, Time now) const {
  const Value stored = builtin_ && embedded::StoredKindOf(kind_) != kind_
                           ? embedded::InOtherVersion(object)
                           : object;
  std::vector<Value> cells;
  cells.reserve(columns_.size() + crd_columns_.size());
  for (const Column& column : columns_) cells.push_back(BuiltinCell(column, stored, now));
  for (const Value& column : crd_columns_.items()) cells.push_back(CrdCell(column, object, now));
  return Value::Array(cells);
}

Value Presentation::ColumnDefinitions() const {
  Value definitions = Value::Array();
  for (const Column& column : columns_) {
    definitions = definitions.Appended(ColumnDefinition(
        column.name, column.type, column.name == "Name" ? "name" : "", column.wide ? 1 : 0));
  }
  for (const Value& column : crd_columns_.items()) {
    definitions = definitions.Appended(
        ColumnDefinition(column["name"], column["type"], column["format"].str(),
                         column["priority"].integer(), column["description"].str()));
  }
  return definitions;
}

Value Presentation::Item(const Value& object, Time now) const {
  if (form_.shape == Form::Shape::kWhole) return object;
  if (!is_table()) return MetadataOf(object);
  Value shown = row_object_ == "Object" ? object : MetadataOf(object);
  if (row_object_ == "None") shown = {};
  return Value::Object({{"cells", Cells(object, now)}, {"object", shown}});
}

Value Presentation::ListHead(const Value& metadata) const {
  const Value head = Value::Object({{"apiVersion", form_.meta_version}, {"metadata", metadata}});
  if (is_table()) return head.With("kind", "Table").With("columnDefinitions", ColumnDefinitions());
  if (form_.shape == Form::Shape::kMetadata) return head.With("kind", "PartialObjectMetadataList");
  const Value list = head.With("apiVersion", kind_.api_version).With("kind", list_kind_);
  return builtin_ ? list
                  : list.With("metadata", embedded::WithDefaults(metadata, {{"continue", ""}}));
}

Value Presentation::One(const Value& object, Time now, bool with_columns) const {
  if (!is_table()) return Item(object, now);
  const Value table =
      ListHead(Value::Object({{"resourceVersion", ObjectView(object).resource_version()}}))
          .With("rows", Value::Array({Item(object, now)}));
  return with_columns ? table : table.With("columnDefinitions", {});
}

Value Presentation::Bookmark(const Value& metadata) const {
  if (is_table()) return ListHead(metadata.Without("annotations")).With("rows", Value::Array());
  return Item(
      Value::Object(
          {{"apiVersion", kind_.api_version}, {"kind", kind_.kind}, {"metadata", metadata}}),
      {});
}

}  // namespace kstage::apiserver
