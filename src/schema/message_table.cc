#include "schema/message_table.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "schema/builtin_table.h"

namespace kstage::embedded_files {
std::string_view FieldNumbers();
}  // namespace kstage::embedded_files

namespace kstage::schema {
namespace {

using Form = MessageField::Form;

// Protobuf spells "x-kubernetes-list-type" as "xKubernetesListType".
std::string Letters(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) letters += absl::ascii_tolower(c);
  }
  return letters;
}

Form FormOf(std::string_view held, const Type& type) {
  if (held == "bytes") return Form::kBytes;
  if (held.ends_with("PropsOrArray")) return Form::kSchemaOrList;
  if (held.ends_with("PropsOrBool")) return Form::kSchemaOrBool;
  if (held.ends_with("PropsOrStringArray")) return Form::kSchemaOrNames;
  if (held.ends_with(".ExtraValue")) return Form::kStrings;
  if (type.kind == Type::Kind::kStruct || held.ends_with("SubresourceStatus"))
    return Form::kMessage;
  return type.kind == Type::Kind::kAny ? Form::kJson : Form::kScalar;
}

class MessageTable {
 public:
  MessageTable() {
    std::vector<Line>* current = nullptr;
    for (const std::string_view line : absl::StrSplit(embedded_files::FieldNumbers(), '\n')) {
      std::vector<std::string_view> words = absl::StrSplit(line, ' ');
      words.resize(4);
      if (words[0] == "message") current = &lines_[words[1]];
      if (int number = 0; words[0].empty() && absl::SimpleAtoi(words[1], &number))
        current->push_back({number, words[2], words[3]});
    }
    for (const auto& [name, type] : BuiltinTable::Get().types()) {
      if (lines_.contains(name)) by_type_[&type] = &messages_.emplace_back();
    }
    for (const auto& [name, type] : BuiltinTable::Get().types()) {
      if (lines_.contains(name)) Fill(name, type, *by_type_[&type]);
    }
    lines_.clear();
  }

  Message* Find(const Type* type) const {
    const auto found = by_type_.find(type);
    return found != by_type_.end() ? found->second : nullptr;
  }

 private:
  struct Line {
    int number = 0;
    std::string_view name;
    std::string_view held;
  };

  void Fill(std::string_view name, const Type& type, Message& message) {
    std::map<std::string, const Field*> fields;
    for (const Field& field : type.fields) fields[Letters(field.name.str())] = &field;
    for (const Line& line : lines_.at(name)) {
      const auto found = fields.find(Letters(line.name));
      if (found == fields.end()) {
        if (!lines_.contains(line.held)) continue;
        Message& group = messages_.emplace_back();
        Fill(line.held, type, group);
        message.fields.push_back({line.number, Form::kInline, nullptr, &group});
        continue;
      }
      const Type* own = found->second->type;
      const Type& item = own->element != nullptr ? *own->element : *own;
      const Form form = FormOf(line.held, item);
      const Message* nested = Find(form >= Form::kSchemaOrList ? &type : &item);
      message.fields.push_back({line.number, form, found->second, nested ? nested : &empty_});
    }
  }

  std::map<std::string_view, std::vector<Line>> lines_;
  std::deque<Message> messages_;
  absl::flat_hash_map<const Type*, Message*> by_type_;
  Message empty_;
};

}  // namespace

const Message* MessageOf(const Type* type) {
  static const auto* const table = new MessageTable();
  return table->Find(type);
}

}  // namespace kstage::schema
