#pragma once

#include <string>
#include <vector>

#include "apiserver/columns.h"
#include "apiserver/media.h"
#include "apiserver/request_info.h"
#include "schema/catalog.h"

namespace kstage::apiserver {

// Gives the objects of one kind the shape that a request wants: whole, only their metadata, or as
// rows of a Table. It stays valid when the kind changes.
class Presentation {
 public:
  static ApiResult<Presentation> For(const RequestInfo& info, const HttpHeaders& headers,
                                     const schema::KindInfo& kind);

  Encoding encoding() const { return form_.encoding; }

  // One object on its own. Of a watch's Tables, only the first needs its columns.
  Value One(const Value& object, Time now, bool with_columns = true) const;
  Value Bookmark(const Value& metadata) const;

  // A list without its items, the member that they go in, and one of them.
  Value ListHead(const Value& metadata) const;
  std::string_view items_key() const { return is_table() ? "rows" : "items"; }
  Value Item(const Value& object, Time now) const;
  // Whether the items go without apiVersion and kind.
  bool has_bare_items() const { return builtin_ && form_.shape == Form::Shape::kWhole; }

 private:
  bool is_table() const { return form_.shape == Form::Shape::kTable; }
  Value MetadataOf(const Value& object) const;
  Value Cells(const Value& object, Time now) const;
  Value ColumnDefinitions() const;

  Form form_;
  KindRef kind_;
  bool builtin_ = false;
  std::string list_kind_;
  std::string row_object_;  // "None", "Object", or else its metadata.
  // A Table has these, and for a custom resource those of its CRD after them.
  std::vector<Column> columns_;
  Value crd_columns_;
};

}  // namespace kstage::apiserver
