
#include "lang/gotemplate/library.h"
#include "lang/text/split.h"

namespace kstage::gotemplate {
namespace {

std::string Clean(std::string_view path) {
  const bool rooted = path.starts_with('/');
  std::vector<std::string_view> kept;
  for (const std::string_view part : lang::Split(path, "/")) {
    if (part == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (!part.empty() && part != "." && !(rooted && part == "..")) {
      kept.push_back(part);
    }
  }
  if (kept.empty()) return rooted ? "/" : ".";
  std::string clean;
  for (const std::string_view part : kept)
    clean.append(rooted || !clean.empty() ? "/" : "").append(part);
  return clean;
}

std::string_view LastPart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Datum Base(const Args& a) {
  const std::string_view path = a[0].str();
  const std::string_view base = LastPart(path.substr(0, path.find_last_not_of('/') + 1));
  return Datum::View(path.empty() ? "." : base.empty() ? "/" : base);
}

Datum Directory(const Args& a) {
  return a.String(Clean(a[0].str().substr(0, a[0].str().rfind('/') + 1)));
}

Datum Extension(const Args& a) {
  const std::string_view name = LastPart(a[0].str());
  return Datum::View(name.contains('.') ? name.substr(name.rfind('.')) : "");
}

Datum Cleaned(const Args& a) { return a.String(Clean(a[0].str())); }
Datum IsAbsolute(const Args& a) { return Datum::Bool(a[0].str().starts_with('/')); }

constexpr Function kPathFunctions[] = {
    {"base", "s", Base},          {"osBase", "s", Base},     {"dir", "s", Directory},
    {"osDir", "s", Directory},    {"clean", "s", Cleaned},   {"osClean", "s", Cleaned},
    {"ext", "s", Extension},      {"osExt", "s", Extension}, {"isAbs", "s", IsAbsolute},
    {"osIsAbs", "s", IsAbsolute},
};

}  // namespace

FunctionTable PathFunctions() { return kPathFunctions; }

}  // namespace kstage::gotemplate
