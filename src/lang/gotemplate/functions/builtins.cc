#include <algorithm>

#include "base/unicode.h"
#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/escape.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/print.h"

namespace kstage::gotemplate {
namespace {

using Kind = Datum::Kind;

Datum Length(const Args& a) {
  if (a[0].is_list() || a[0].is_dict()) return Datum::Int(static_cast<int64_t>(a[0].size()));
  if (a[0].is_string()) return Datum::Int(std::ssize(a[0].str()));
  if (a[0].is(Kind::kNumber)) return Datum::Int(std::ssize(ToText(a[0], a.context)));
  return a.context.Fail("{} has no length",
                        a[0].is_absent() ? "a missing value" : a[0].type_name());
}

Datum IndexOnce(const Datum& container, const Datum& key, Context& context) {
  if (container.is_dict()) {
    if (!key.is_string()) return context.Fail("a key must be a string, not {}", key.type_name());
    const bool of_strings = container.flavor() == Datum::Flavor::kStrings;
    return container.Find(key.str()).value_or(of_strings ? Datum::View("") : Datum());
  }
  if (!container.is_list() && !container.is_string()) {
    return context.Fail("cannot index {}",
                        container.is_absent() ? "a missing value" : container.type_name());
  }
  if (!key.is_integer())
    return context.Fail("an index must be an integer, not {}", key.type_name());
  const size_t size = container.is_list() ? container.size() : container.str().size();
  const auto index = static_cast<size_t>(key.integer());
  if (index >= size)
    return context.Fail("{} is out of range for a length of {}", key.integer(), size);
  if (container.is_list()) return container.item(index);
  return Datum::Int(static_cast<unsigned char>(container.str()[index])).As(Datum::Flavor::kByte);
}

Datum Index(const Args& a) {
  if (a[0].is_absent()) return a.context.Fail("cannot index a missing value");
  Datum value = a[0];
  for (const Datum& key : a.all.subspan(1)) value = IndexOnce(value, key, a.context);
  return value;
}

bool IsText(const Datum& datum) { return datum.is_string() || datum.is(Kind::kNumber); }

// A number from an object is a number to numbers, and text to text.
std::partial_ordering Order(const Datum& a, const Datum& b, Context& context) {
  if (a.is_string() && b.is_string()) return a.str() <=> b.str();
  const bool comparable = a.kind() == b.kind() || a.is(Kind::kNumber) || b.is(Kind::kNumber);
  if (a.is_numeric() && b.is_numeric() && comparable) return CompareNumbers(a, b);
  if (IsText(a) && IsText(b)) return ToText(a, context) <=> ToText(b, context);
  context.Fail("cannot compare {} with {}", a.type_name(), b.type_name());
  return std::partial_ordering::unordered;
}

bool Equal(const Datum& a, const Datum& b, Context& context) {
  const bool alike = a.kind() == b.kind() && (a.is(Kind::kBool) || a.is(Kind::kTime));
  if (alike || a.is_absent() || b.is_absent()) return DeepEqual(a, b, context);
  return Order(a, b, context) == 0;
}

Datum EqualsAny(const Args& a) {
  return Datum::Bool(std::ranges::any_of(
      a.all.subspan(1), [&](const Datum& other) { return Equal(a[0], other, a.context); }));
}

template <bool (*kHolds)(std::partial_ordering)>
Datum Ordered(const Args& a) {
  return Datum::Bool(kHolds(Order(a[0], a[1], a.context)));
}

// A space goes between two operands of which neither is a string.
std::string Print(const Args& a, std::string_view absent = "") {
  std::string out;
  bool after_text = true;
  for (const Datum& arg : a.all) {
    const Datum value = arg.is_absent() && !absent.empty() ? Datum::View(absent) : arg;
    if (!std::exchange(after_text, IsText(value)) && !IsText(value)) out += ' ';
    AppendText(value, a.context, out);
  }
  return out;
}

Datum PrintLine(const Args& a) {
  std::string out;
  for (size_t i = 0; i < a.size(); ++i) {
    if (i > 0) out += ' ';
    AppendText(a[i], a.context, out);
  }
  return a.String(out + '\n');
}

Datum EscapeHtml(const Args& a) {
  constexpr std::string_view kSpecial("\"'&<>\0", 6);
  constexpr std::string_view kEntities[] = {"&#34;", "&#39;", "&amp;", "&lt;", "&gt;", "\uFFFD"};
  std::string out;
  for (const char& c : Print(a, "<no value>")) {
    out += kSpecial.contains(c) ? kEntities[kSpecial.find(c)] : std::string_view(&c, 1);
  }
  return a.String(out);
}

Datum EscapeJavaScript(const Args& a) {
  std::string out;
  for (const char32_t code : DecodeUtf8(Print(a, "<no value>"))) {
    if (code == '=' || IsUnsafeInHtml(code) || (code != 0x7F && !IsPrintable(code))) {
      out += fmt::format("\\u{:04X}", +code);
      continue;
    }
    if (code == '\\' || code == '\'' || code == '"') out += '\\';
    AppendCharacter(code, out);
  }
  return a.String(out);
}

Datum EscapeQuery(const Args& a) {
  std::string out = PercentEncode(Print(a, "<no value>"), " ");
  std::ranges::replace(out, ' ', '+');
  return a.String(out);
}

// `and` and `or` are in the renderer, because they do not evaluate all their arguments.
constexpr Function kBuiltinFunctions[] = {
    {"not", "a", [](const Args& a) { return Datum::Bool(!a[0].truth()); }, Function::kCheap},
    {"len", "a", Length, Function::kCheap},
    {"index", "aa*", Index, Function::kCheap},
    {"call", "aa*",
     [](const Args& a) { return a.context.Fail("{} is not a function", a[0].type_name()); }},
    {"eq", "aaa*", EqualsAny},
    {"ne", "aa", [](const Args& a) { return Datum::Bool(!Equal(a[0], a[1], a.context)); }},
    {"lt", "aa", Ordered<std::is_lt>},
    {"le", "aa", Ordered<std::is_lteq>},
    {"gt", "aa", Ordered<std::is_gt>},
    {"ge", "aa", Ordered<std::is_gteq>},
    {"print", "a*", [](const Args& a) { return a.String(Print(a)); }},
    {"println", "a*", PrintLine},
    {"printf", "sa*",
     [](const Args& a) { return a.String(Printf(a[0].str(), a.all.subspan(1), a.context)); }},
    {"html", "a*", EscapeHtml},
    {"js", "a*", EscapeJavaScript},
    {"urlquery", "a*", EscapeQuery},
};

}  // namespace

FunctionTable BuiltinFunctions() { return kBuiltinFunctions; }

}  // namespace kstage::gotemplate
