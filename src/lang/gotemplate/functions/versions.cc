#include <algorithm>

#include "lang/gotemplate/library.h"
#include "lang/gotemplate/semantic_version.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

SemanticVersion VersionOf(const Datum& version) { return *SemanticVersion::Parse(version.str()); }

Datum ToVersion(const Datum& text, Context& context) {
  if (SemanticVersion::Parse(text.str())) return Datum::Version(text.str());
  return context.Fail("{} is not a semantic version", lang::Excerpt(text.str()));
}

Datum Satisfies(const Args& a) {
  const Datum version = ToVersion(a[1], a.context);
  if (!a.context.Spend(a[0].str().size() * (1 + a[1].str().size() / kBytesPerStep))) return {};
  if (const auto holds = VersionOf(version).Satisfies(a[0].str())) return Datum::Bool(*holds);
  return a.context.Fail("{} is not a constraint on versions", lang::Excerpt(a[0].str()));
}

constexpr Function kVersionFunctions[] = {
    {"semver", "s", [](const Args& a) { return ToVersion(a[0], a.context); }},
    {"semverCompare", "ss", Satisfies},
};

int Order(const Args& a) {
  const std::strong_ordering order = VersionOf(a[0]).Compare(VersionOf(a[1]));
  return order < 0 ? -1 : order > 0 ? 1 : 0;
}

template <size_t kPlace>
Datum Number(const Args& a) {
  return Datum::Int64(VersionOf(a[0]).numbers[kPlace]);
}

// The patch after a pre-release is its release.
template <size_t kPlace>
Datum Increment(const Args& a) {
  const SemanticVersion version = VersionOf(a[0]);
  SemanticVersion next;
  std::copy_n(version.numbers.begin(), kPlace + 1, next.numbers.begin());
  if (kPlace < 2 || version.prerelease.empty()) ++next.numbers[kPlace];
  return ToVersion(a.String(next.ToString()), a.context);
}

constexpr Function kVersionMethods[] = {
    {"Major", "v", Number<0>},
    {"Minor", "v", Number<1>},
    {"Patch", "v", Number<2>},
    {"IncMajor", "v", Increment<0>},
    {"IncMinor", "v", Increment<1>},
    {"IncPatch", "v", Increment<2>},
    {"Prerelease", "v", [](const Args& a) { return Datum::View(VersionOf(a[0]).prerelease); }},
    {"Metadata", "v", [](const Args& a) { return Datum::View(VersionOf(a[0]).metadata); }},
    {"Original", "v", [](const Args& a) { return Datum::View(a[0].str()); }},
    {"String", "v", [](const Args& a) { return a.String(VersionOf(a[0]).ToString()); }},
    {"Compare", "vv", [](const Args& a) { return Datum::Int(Order(a)); }},
    {"LessThan", "vv", [](const Args& a) { return Datum::Bool(Order(a) < 0); }},
    {"GreaterThan", "vv", [](const Args& a) { return Datum::Bool(Order(a) > 0); }},
    {"Equal", "vv", [](const Args& a) { return Datum::Bool(Order(a) == 0); }},
};

}  // namespace

FunctionTable VersionFunctions() { return kVersionFunctions; }
FunctionTable VersionMethods() { return kVersionMethods; }

}  // namespace kstage::gotemplate
