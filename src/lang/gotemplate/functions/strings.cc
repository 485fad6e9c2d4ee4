#include <algorithm>

#include "base/unicode.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/print.h"
#include "lang/text/split.h"

namespace kstage::gotemplate {
namespace {

Datum Replaced(std::string_view text, std::string_view from, std::string_view to,
               Context& context) {
  const auto replaced = lang::Replace(text, from, to, -1, kMaxTextBytes);
  return context.AllowsText(replaced ? 0 : SIZE_MAX) ? context.String(*replaced) : Datum();
}

Datum Truncate(const Args& a) {
  const int64_t count = a[0].integer();
  const std::string_view text = a[1].str();
  if (count >= 0) return Datum::View(text.substr(0, count));
  return Datum::View(text.substr(std::max<int64_t>(std::ssize(text) + count, 0)));
}

Datum Substring(const Args& a) {
  const int64_t begin = a[0].integer();
  int64_t end = a[1].integer();
  const std::string_view text = a[2].str();
  if (begin >= 0 && (end < 0 || end > std::ssize(text))) end = std::ssize(text);
  if (end < 0 || end < begin || end > std::ssize(text)) {
    return a.context.Fail("{} to {} is out of range for a length of {}", begin, end, text.size());
  }
  return Datum::View(text.substr(0, end).substr(std::max<int64_t>(begin, 0)));
}

Datum TrimAll(const Args& a) {
  const std::u32string cut = DecodeUtf8(a[0].str());
  std::u32string text = DecodeUtf8(a[1].str());
  if (!a.context.Spend(cut.size() * text.size() / kBytesPerStep)) return {};
  text.erase(text.find_last_not_of(cut) + 1);
  return a.String(EncodeUtf8(text.erase(0, text.find_first_not_of(cut))));
}

Datum TrimPrefix(const Args& a) {
  const std::string_view text = a[1].str();
  return text.starts_with(a[0].str()) ? Datum::View(text.substr(a[0].str().size())) : a[1];
}

Datum TrimSuffix(const Args& a) {
  const std::string_view text = a[1].str();
  return text.ends_with(a[0].str()) ? Datum::View(text.substr(0, text.size() - a[0].str().size()))
                                    : a[1];
}

std::string Repeated(const Datum& times, std::string_view text, Context& context) {
  if (times.integer() < 0) context.Fail("the count cannot be negative");
  const size_t count = text.empty() ? 0 : std::min<size_t>(times.integer(), kMaxTextBytes + 1);
  std::string out;
  if (!context.AllowsText(count * text.size())) return out;
  for (size_t i = 0; i < count; ++i) out += text;
  return out;
}

template <bool kOnNewLine>
Datum Indent(const Args& a) {
  const std::string line_start = "\n" + Repeated(a[0], " ", a.context);
  const Datum text = Replaced("\n" + std::string(a[1].str()), "\n", line_start, a.context);
  return kOnNewLine || text.str().empty() ? text : Datum::View(text.str().substr(1));
}

// Leaves out missing values.
Datum JoinAll(std::span<const Datum> values, std::string_view separator, Context& context,
              std::string (*decorate)(const std::string&) = nullptr) {
  std::string out;
  std::string_view before;
  for (const Datum& value : values) {
    if (value.is_absent() || !context.AllowsText(out.size())) continue;
    const std::string text = ToText(value, context);
    out.append(std::exchange(before, separator))
        .append(decorate != nullptr ? decorate(text) : text);
  }
  return context.String(out);
}

Datum Quote(const Args& a) {
  return JoinAll(a.all, " ", a.context, [](const std::string& text) { return GoQuote(text); });
}

Datum SingleQuote(const Args& a) {
  return JoinAll(a.all, " ", a.context, [](const std::string& text) { return "'" + text + "'"; });
}

std::vector<Datum> AsItems(const Datum& value) {
  return value.is_list() ? value.Items() : std::vector{value};
}

Datum AsString(const Datum& value, Context& context) {
  return value.is_string() ? value : context.String(ToText(value, context));
}

std::vector<std::string_view> AsStrings(const Datum& value, Context& context) {
  std::vector<std::string_view> texts;
  for (const Datum& item : AsItems(value)) {
    if (!item.is_absent()) texts.push_back(AsString(item, context).str());
  }
  return texts;
}

Datum SortAlpha(const Args& a) {
  auto texts = AsStrings(a[0].is_list() ? a[0] : AsString(a[0], a.context), a.context);
  for (const std::string_view text : texts) {
    if (!a.context.Spend(text.size() / kBytesPerStep)) return {};
  }
  std::ranges::sort(texts);
  return a.context.Strings(texts);
}

std::vector<std::string_view> Parts(const Args& a) {
  const std::string_view text = a.all.back().str();
  if (!a.context.Spend(text.size())) return {};
  return lang::Split(text, a[0].str(), a.size() == 3 ? a[1].integer() : -1);
}

Datum SplitToDict(const Args& a) {
  const Datum dict = a.context.NewDict().As(Datum::Flavor::kStrings);
  for (const std::string_view part : Parts(a)) {
    a.context.Put(dict, a.String(fmt::format("_{}", dict.size())).str(), Datum::View(part));
  }
  return dict;
}

constexpr Function kStringFunctions[] = {
    {"hello", "", [](const Args&) { return Datum::View("Hello!"); }},
    {"trunc", "is", Truncate},
    {"substr", "iis", Substring},
    {"trim", "s", [](const Args& a) { return Datum::View(TrimSpace(a[0].str())); }},
    {"trimAll", "ss", TrimAll},
    {"trimall", "ss", TrimAll},
    {"trimPrefix", "ss", TrimPrefix},
    {"trimSuffix", "ss", TrimSuffix},
    {"repeat", "is", [](const Args& a) { return a.String(Repeated(a[0], a[1].str(), a.context)); }},
    {"contains", "ss",
     [](const Args& a) {
       return Datum::Bool(lang::Search(a[1].str(), a[0].str()) != std::string_view::npos);
     }},
    {"hasPrefix", "ss",
     [](const Args& a) { return Datum::Bool(a[1].str().starts_with(a[0].str())); }},
    {"hasSuffix", "ss",
     [](const Args& a) { return Datum::Bool(a[1].str().ends_with(a[0].str())); }},
    {"quote", "a*", Quote},
    {"squote", "a*", SingleQuote},
    {"cat", "a*", [](const Args& a) { return JoinAll(a.all, " ", a.context); }},
    {"join", "sa", [](const Args& a) { return JoinAll(AsItems(a[1]), a[0].str(), a.context); }},
    {"indent", "is", Indent<false>},
    {"nindent", "is", Indent<true>},
    {"replace", "sss",
     [](const Args& a) { return Replaced(a[2].str(), a[0].str(), a[1].str(), a.context); }},
    {"plural", "ssi", [](const Args& a) { return a[a[2].integer() == 1 ? 0 : 1]; }},
    {"toString", "a", [](const Args& a) { return AsString(a[0], a.context); }},
    {"toStrings", "a", [](const Args& a) { return a.context.Strings(AsStrings(a[0], a.context)); }},
    {"sortAlpha", "a", SortAlpha},
    {"split", "ss", SplitToDict},
    {"splitn", "sis", SplitToDict},
    {"splitList", "ss", [](const Args& a) { return a.context.Strings(Parts(a)); }},
};

}  // namespace

FunctionTable StringFunctions() { return kStringFunctions; }

}  // namespace kstage::gotemplate
