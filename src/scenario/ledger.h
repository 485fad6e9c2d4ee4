#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <deque>
#include <string_view>
#include <vector>

#include "cluster/cluster.h"
#include "kube/object.h"

namespace kstage {

// Knows whose each object is, in a cluster that one run of a Scenario shares with others. An object
// is judged once, when it is first seen.
class Ledger {
 public:
  enum class Standing {
    kMade,     // By the runner or the engine.
    kShared,   // By someone else, during the run, and within its reach.
    kWatched,  // By someone else, during the run, and of a kind without namespaces. Only to look
               // at.
    kStray,    // It came of an earlier run, after that was cleaned up.
    kForeign,  // It was there before, or is out of reach.
  };
  // What a part of the run is shown.
  enum class Sight {
    kWithinReach,  // For those who write.
    kAllThatIsNew,
  };
  struct Entry {
    bool is_out_of_reach() const {
      return standing == Standing::kForeign || standing == Standing::kWatched;
    }

    ResourcePtr resource;
    ObjectKey key;
    Value uid;
    Standing standing = Standing::kForeign;
    // The UIDs of all that it has ever belonged to.
    std::vector<Value> owners;
  };

  Ledger() = default;
  // `departed` has the UIDs of what earlier runs have removed.
  explicit Ledger(absl::flat_hash_set<Value> departed) : departed_(std::move(departed)) {}

  // Brings what is created in this namespace from now on within reach.
  void UseNamespace(std::string_view name) { namespaces_.emplace(name); }
  std::vector<std::string> namespaces() const;

  // Until a kind has been listed, nobody can tell its new objects from its old ones.
  void NoteListed(const Query& query);
  // All objects are new in a kind that an earlier answer for its version did not have.
  void NoteDiscovered(const std::string& api_version, const std::vector<Resource>& resources);

  // A watch may bring an object before the reply to its creation does. So its name is claimed
  // first, and given back if the server refuses.
  void Claim(const Request& creation);
  void Unclaim(const Request& creation);
  void NoteMade(const ResourcePtr& resource, const Value& object);

  // Takes note of an object, and tells whether the run may see it. Of foreign ones, it may see the
  // CRDs and the namespaces in use.
  bool Admit(const ResourcePtr& resource, const Value& object, Sight sight);

  // The last object seen under this name, or null.
  const Entry* Find(const Resource& resource, const ObjectKey& key) const;

  // What was made, all that came of it, and strays, in the order first seen. Some may be gone.
  std::vector<Entry> Belongings() const;

 private:
  Entry& EntryFor(const ResourcePtr& resource, const Value& object);
  Standing Judge(const Resource& resource, const Value& object) const;
  std::vector<Value> OwnersOf(const Value& object) const;
  bool IsMadeNamespace(const Value& name) const;

  absl::flat_hash_set<Value> departed_;
  std::deque<Entry> entries_;
  absl::flat_hash_map<Value, Entry*> by_uid_;
  absl::flat_hash_map<Value, Entry*> by_name_;
  absl::flat_hash_map<Value, int> claims_;
  absl::flat_hash_set<Value> listed_;
  absl::flat_hash_map<std::string, std::vector<Resource>> first_discovered_;
  absl::flat_hash_set<Value> namespaces_;
  // By namespace and name prefix, the UID of the StatefulSet whose claims those are.
  absl::flat_hash_map<ObjectKey, Value> claim_prefixes_;
};

}  // namespace kstage
