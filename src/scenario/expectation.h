#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "kube/label_selector.h"
#include "kube/object.h"
#include "lang/cel/program.h"
#include "schema/resource.h"
#include "value/document.h"

namespace kstage {

// The objects that a step of a Scenario names. With neither a name nor a selector, all.
struct ObjectQuery {
  KindRef kind;
  // It has no effect on a kind without namespaces.
  std::string ns = "default";
  std::string name;
  std::optional<LabelSelector> selector;

  // `object` must be of the kind. Null is never selected.
  bool Selects(const Value& object) const;
  // `Pod "web"`, or `Pod with app=web in namespace "shop"`.
  std::string Describe() const;
  // The type by which CEL reads these objects: as in a Stage, only Pods and Nodes have one.
  const schema::Type* type() const;
};

// What an `expect` step asks of its objects.
struct Expectation {
  // A pattern, or null.
  Value match;
  // Its variables are `self`, and then the object of each earlier `remember`.
  std::optional<cel::Program> cel;
  std::string cel_source;
  // A list of patterns, or null.
  Value seen;
  std::optional<int64_t> count;
  std::optional<int64_t> writes;
  Duration within = 30s;
  Duration holds{};
  // False if `writes` is all that it asks, so that it needs no object.
  bool about_objects = true;
};

// `at` has passed its Form. Reports what is wrong, which includes checking nothing.
Expectation ReadExpectation(const Cursor& at, const ObjectQuery& objects,
                            const cel::Environment& environment);

// Reports a text that is not a duration of zero or more.
std::optional<Duration> ReadDuration(const Cursor& at);

}  // namespace kstage
