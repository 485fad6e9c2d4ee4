#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "lang/cel/program.h"
#include "lang/gotemplate/template.h"
#include "lang/jq/program.h"
#include "runtime/write.h"
#include "schema/resource.h"
#include "value/document.h"

// A Stage as it is after compiling. It is immutable, and knows nothing of any cluster.
namespace kstage::stage {

// The variables of a Stage's CEL: these two, then one for each entry, then one for each variable.
inline constexpr size_t kSelfSlot = 0;
inline constexpr size_t kTargetSlot = 1;
inline constexpr size_t kFirstSetSlot = 2;

inline constexpr std::string_view kMainLane = "main";

// A label or an annotation that must have this value.
struct MetadataTest {
  std::string_view map;
  Value key;
  Value value;
};

struct JqTest {
  enum class Operator { kIn, kNotIn, kExists, kDoesNotExist };

  jq::Program program;
  Operator op;
  Value values;
};

// What a CEL expression reads, if its result follows from fields of the target and the time alone.
struct Footprint {
  // The same for expressions that mean the same, in any Stage of a kind. Null if it reads more.
  Value meaning;
  // The fields, each as an array of keys. None lies inside another.
  std::vector<Value> fields;
  bool reads_time = false;
};

// One condition of a selector.
struct Clause {
  std::variant<MetadataTest, JqTest, cel::Program> test;
  std::string text;
  FieldPath path;
  Footprint footprint;  // Only outside entries.
};

// A condition that ties a candidate to the target in a way that an index can answer.
struct Link {
  enum class Form {
    kEqual,             // f(self) == g
    kCandidateIn,       // f(self) in g
    kInCandidate,       // g in f(self)
    kCandidateOwns,     // owns(f(self), g)
    kOwnsCandidate,     // owns(g, f(self))
    kCandidateSelects,  // selects(f(self), g)
    kSelectsCandidate,  // selects(g, f(self))
  };

  Form form;
  cel::Program of_candidate;  // f
  cel::Program of_target;     // g
  Clause clause;
};

// An entry's conditions, sorted by when they can be evaluated.
struct JoinPlan {
  std::vector<Clause> on_candidate;  // Once for each version of a candidate.
  std::vector<Clause> on_target;     // Once for each lookup.
  std::vector<Link> links;
  std::vector<Clause> on_pair;  // For each candidate that the index returns.
};

// All that a Stage's CEL can learn of one candidate, beyond the keys that it is filed under.
struct Projection {
  std::vector<Value> fields;          // Each as an array of keys.
  std::vector<cel::Program> results;  // These read only the candidate, as `self`.
};

// One entry of `matchExtraResources`.
struct Entry {
  enum class Scope { kCluster, kNamespace, kPodsOfNode, kNodeOfPod };

  std::string name;
  KindRef kind;
  const schema::Type* type = nullptr;  // Only Pods and Nodes are read by their types.
  // kNamespace means all objects if either kind turns out to have no namespaces.
  Scope scope = Scope::kNamespace;
  size_t min = 1;
  size_t max = std::numeric_limits<size_t>::max();
  JoinPlan plan;
  // Absent if the Stage may read anything of a member, or its selector reads the clock.
  std::optional<Projection> projection;
  FieldPath path;
};

// One of `variables`, or one of `definitions` that the Stage uses.
struct Variable {
  std::string name;
  cel::Program program;
  FieldPath path;
  bool is_function = false;  // Then only other expressions can evaluate it.
  bool is_definition = false;
  Footprint footprint;
};

// `weightFrom`, `durationFrom` or `jitterDurationFrom`.
struct Computed {
  std::variant<jq::Program, cel::Program> program;
  FieldPath path;
};

struct Delay {
  struct Bound {
    std::optional<Duration> fixed;
    std::optional<Computed> from;
  };

  Bound duration;
  Bound jitter;
};

// One action. A step of the API that holds several becomes several.
struct Step {
  enum class Action { kEvent, kFinalizers, kDelete, kPatch, kApply };

  Action action;
  // Of an event or of finalizers, as Write wants them.
  Value body;
  std::optional<gotemplate::Template> text;
  size_t text_offset = 0;  // The template's start in its field.
  // Of a patch: fields that go in place of the template's, or beside them.
  std::optional<cel::Program> expression;
  FieldPath expression_path;
  Footprint footprint;
  std::string root;
  std::string subresource;
  PatchType patch_type = PatchType::kMerge;
  std::string impersonate;
  FieldPath path;
};

struct Stage {
  Document document;
  std::string name;
  KindRef kind;
  const schema::Type* type = nullptr;

  bool has_selector = false;
  // Those that read no set come first, and there are `local_clauses` of them.
  std::vector<Clause> clauses;
  size_t local_clauses = 0;
  std::vector<Entry> entries;
  std::vector<Variable> variables;

  std::string lane;
  std::optional<int64_t> priority;
  int64_t weight = 0;
  std::optional<Computed> weight_from;
  std::optional<Delay> delay;

  std::vector<Step> steps;
  // What its templates may call besides the library.
  std::vector<gotemplate::HostFunction> functions;
  bool reads_managed_fields = false;

  bool only_holds() const { return priority && steps.empty(); }
  bool applies() const;
  // "file:line:column: message", for an error met while evaluating the field at `path`.
  std::string Place(const FieldPath& path, const Error& error) const;
};

using StagePtr = std::shared_ptr<const Stage>;

}  // namespace kstage::stage
