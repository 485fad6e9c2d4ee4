#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "kube/object.h"

namespace kstage {

// One step of a plan. It says what is wanted; the Writer turns it into guarded requests.
struct Write {
  enum class Action {
    kPatch,       // `body` is the patch. Not sent if it would change nothing.
    kCreate,      // `body` is the object. A namesake is a conflict.
    kUpsert,      // Creates `body`, or patches a namesake with it.
    kDelete,      // `body` is DeleteOptions, or null.
    kFinalizers,  // `body` is {add: [], remove: [], empty: bool}, applied to the list of the
                  // moment.
    kEvent,       // `body` is {type, reason, message, component, standing}. Never fails.
  };

  Action action = Action::kPatch;
  KindRef kind;
  // The namespace is dropped for a kind that has none. The name is empty under `generateName`.
  ObjectKey key;
  // If not null, the write touches this very object and never a namesake.
  Value uid;
  // If not null, a patch conflicts when the object has changed since this version.
  Value resource_version;
  // Drops that guard once an earlier write of the plan has been sent.
  bool guard_only_if_first = false;

  Value body;
  PatchType patch_type = PatchType::kMerge;
  std::string subresource;
  std::string field_manager;
  std::string impersonate;
  // For a body that a user wrote: the result lists the fields that the server has left out.
  bool notes_dropped_fields = false;

  // Set by the Writer: the name is of its choosing.
  bool generated_name = false;
  // Set by the Writer: the last try failed in a way that does not tell whether it landed.
  bool uncertain = false;
  // Set by the Writer: an earlier write of its plan has succeeded.
  bool follows_success = false;

  // A write to `object`, guarded by its UID.
  static Write To(const Value& object, Action action, Value body = {});
  // A patch of `object` as it is now, guarded by its resourceVersion too.
  static Write GuardedPatch(const Value& object, Value patch, std::string subresource = "");
  // These two are guarded by the UID alone.
  static Write Create(const Value& object) { return To(object, Action::kCreate, object); }
  static Write StatusPatch(const Value& object, Value patch, PatchType type = PatchType::kMerge);
  static Write Event(const Value& object, std::string_view type, std::string_view reason,
                     std::string_view message, std::string_view component = "kstage");
};

// An object that a plan has changed. `before` is null if it was new or not cached, `after` if gone.
struct Change {
  KindRef kind;
  ObjectKey key;
  Value before;
  Value after;
};

struct PlanResult {
  enum class Outcome {
    kDone,
    // What the plan was made from is out of date. The cache has caught up since.
    kConflict,
    kFailed,
  };

  Outcome outcome = Outcome::kDone;
  ApiError error;
  // The write that did not succeed, and those after it. They can be given to the Writer again.
  std::vector<Write> remaining;
  // Whether any write has succeeded, other than by changing nothing.
  bool wrote = false;
  std::vector<Change> changes;
  // Each is a kind and a path, as in "Pod status.phse".
  std::vector<std::string> dropped;
};

}  // namespace kstage
