#include "runtime/writer.h"

#include <algorithm>
#include <utility>

#include "runtime/dropped_fields.h"
#include "runtime/guarded_request.h"
#include "runtime/no_op.h"

namespace kstage {
namespace {

using Action = Write::Action;
using Outcome = PlanResult::Outcome;

// How often one write is rebuilt and sent again at once, before that counts as a failure.
constexpr int kMostResends = 5;

// The name is chosen here rather than by the server, so that after a lost reply we can look for it.
Value GenerateName(std::string_view prefix, Random& random) {
  constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz2456789";
  constexpr size_t kLongestPrefix = 58;
  std::string name(prefix.substr(0, kLongestPrefix));
  for (int i = 0; i < 5; ++i) name += kLetters[random.Below(kLetters.size())];
  return name;
}

// Whether the object in the answer to a write no longer exists.
bool IsGone(const Write& write, const Value& reply) {
  return ObjectView(reply).terminating() ? AwaitsRemoval(reply) : write.action == Action::kDelete;
}

bool MayHaveLanded(const ApiError& error) { return error.code == 0 || error.code >= 500; }

// The server answers some malformed writes with 500, although no retry will cure them.
ApiError Classified(ApiError error) {
  constexpr std::array kMalformed{"failed to create typed patch object", "merge key",
                                  "resourceVersion should not be set"};
  const auto says = [&](const char* text) { return error.message.contains(text); };
  if (error.code == 500 && std::ranges::any_of(kMalformed, says)) error.code = 400;
  return error;
}

ApiError Outdated() { return {.code = 409, .reason = "Conflict", .message = "the object changed"}; }

}  // namespace

// One plan in flight. Each method ends by handing over to the next, and Finish destroys it.
class Writer::Execution {
 public:
  Execution(Writer& writer, std::vector<Write> writes, Priority priority, Done done,
            std::function<bool()> allowed)
      : writer_(writer),
        writes_(std::move(writes)),
        priority_(priority),
        done_(std::move(done)),
        allowed_(std::move(allowed)) {}

  void Start(std::list<Execution>::iterator self) {
    self_ = self;
    BeginWrite();
  }

 private:
  Write& write() { return writes_[next_]; }
  bool creates() { return write().action == Action::kCreate || write().action == Action::kUpsert; }
  bool IsNamesake(const Value& object) {
    return !write().uid.is_null() && ObjectView(object).uid() != write().uid;
  }

  void Advance() {
    // Writes that finish at once nest their calls, so a long plan unwinds the stack now and then.
    constexpr size_t kMostNested = 64;
    resends_ = 0;
    if (++next_ % kMostNested != 0) return BeginWrite();
    writer_.executor_.Post(writer_.lifetime_.Guard([this] { BeginWrite(); }));
  }

  void BeginWrite() {
    if (next_ == writes_.size()) return Finish(Outcome::kDone, {});
    if (write().action == Action::kEvent) {
      writer_.events_.Record(write());
      return Advance();
    }
    writer_.discovery_.Resolve(write().kind, [this](const ApiResult<ResourcePtr>& resource) {
      if (!resource) return Finish(Outcome::kFailed, resource.error());
      resource_ = *resource;
      Prepare();
    });
  }

  void Prepare() {
    if (!resource_->namespaced) {
      write().key.ns = "";
      write().body = write().body.WithoutPath({"metadata", "namespace"});
    } else if (creates() || write().patch_type == PatchType::kApply) {
      if (write().key.ns.str().empty()) write().key.ns = "default";
      write().body = write().body.WithPath({"metadata", "namespace"}, write().key.ns);
    }
    if (creates() && write().key.name.str().empty()) NameAnew();
    if (write().guard_only_if_first && result_.wrote) write().resource_version = {};
    homes_ = writer_.cache_.Covering(write().kind, write().key.ns.str());
    PutHolderFirst();
    current_ = homes_.empty() ? Value() : homes_[0]->collection.Find(write().key);

    if (write().uncertain) return Fetch([this] { Settle(); });
    if (write().action == Action::kFinalizers && current_.is_null()) {
      return Fetch([this] {
        if (current_.is_null()) return Finish(Outcome::kConflict, Outdated());
        Send();
      });
    }
    if (write().generated_name) current_ = {};
    if (!current_.is_null() && IsNamesake(current_)) return Finish(Outcome::kConflict, Outdated());
    if (!current_.is_null() && !creates() && CanSkip()) {
      writer_.skipped_.Increment();
      return Advance();
    }
    Send();
  }

  // Of several collections of a kind, one of a subset may well lack the object.
  void PutHolderFirst() {
    if (homes_.size() < 2) return;
    const auto holder = std::ranges::find_if(
        homes_, [&](const auto& home) { return !home->collection.Find(write().key).is_null(); });
    if (holder != homes_.end()) std::iter_swap(homes_.begin(), holder);
  }

  // Only for an object that the plan has read: its reader is woken if the cache was behind.
  bool CanSkip() {
    const bool knows_owners = write().patch_type != PatchType::kApply || KeepsManagedFields();
    return !write().uid.is_null() && knows_owners && ChangesNothing(write(), current_);
  }

  bool KeepsManagedFields() const {
    return std::ranges::any_of(homes_,
                               [](const auto& h) { return h->source.keeps_managed_fields(); });
  }

  void NameAnew() {
    write().key.name =
        GenerateName(write().body["metadata"]["generateName"].str(), writer_.random_);
    write().generated_name = true;
  }

  // Decides, from the object as it is now, whether an uncertain write had landed.
  void Settle() {
    write().uncertain = false;
    const bool there = !current_.is_null() && !IsNamesake(current_);
    // Half of the delete has landed, and nobody else is going to finish it.
    if (there && write().action == Action::kDelete && AwaitsRemoval(current_)) return Send();
    const bool landed = there ? write().generated_name || write().action == Action::kCreate ||
                                    ChangesNothing(write(), current_)
                              : write().action == Action::kDelete;
    if (landed) return Succeed({}, there ? current_ : Value());
    // If this is the start of the plan, its reasons may have passed since.
    if (!result_.wrote && !write().follows_success) return Finish(Outcome::kConflict, Outdated());
    Prepare();
  }

  void Send() {
    if (allowed_ && !allowed_()) {
      return Finish(Outcome::kFailed, {.message = "this instance is no longer in charge"});
    }
    Request request = GuardedRequest(write(), resource_, current_);
    request.keep_managed_fields = KeepsManagedFields();
    const bool is_create = request.verb == Request::Verb::kCreate;
    writer_.cluster_.Send(
        std::move(request),
        writer_.lifetime_.Guard([this, is_create, start = writer_.executor_.SteadyNow()](
                                    const ApiResult<Value>& reply) {
          writer_.latency_.Observe(writer_.executor_.SteadyNow() - start);
          if (!reply) return OnError(Classified(reply.error()), is_create);
          OnSuccess(*reply);
        }));
  }

  void OnSuccess(const Value& reply) {
    const Value before = current_;
    const bool is_object = reply["kind"].str() == write().kind.kind;
    if (!is_object && write().action != Action::kDelete) {  // A subresource such as `scale`.
      return Fetch([this, before] { Succeed(before, current_); }, /*must=*/false);
    }
    if (is_object && !IsGone(write(), reply)) {
      if (write().notes_dropped_fields) result_.dropped.append_range(DroppedFields(write(), reply));
      for (const auto& home : homes_) home->collection.AddReply(reply);
      return Succeed(before, reply);
    }
    const Value& uid = ObjectView(is_object ? reply : before).uid();
    for (const auto& home : homes_) home->collection.AddRemoval(write().key, uid);
    Succeed(before, {});
  }

  void Succeed(const Value& before, const Value& after) {
    result_.wrote = true;
    if (before != after || after.is_null()) {
      result_.changes.push_back({write().kind, write().key, before, after});
    }
    Advance();
  }

  void OnError(const ApiError& error, bool is_create) {
    if (is_create && error.reason == "AlreadyExists" && ++resends_ <= kMostResends) {
      if (write().generated_name) {
        NameAnew();
        return Send();
      }
      if (write().action == Action::kCreate) {
        return Fetch([this, error] { Finish(Outcome::kConflict, error); });
      }
      return Fetch([this] {
        if (current_.is_null()) current_ = write().body;  // Any object makes an upsert a patch.
        Send();
      });
    }
    // A wrong UID and a failed test give 422, as does an invalid object. Only a look tells which.
    if (!is_create && (error.code == 404 || error.code == 409 || error.code == 422)) {
      return Fetch([this, error, before = current_] { Diagnose(error, before); });
    }
    write().uncertain = MayHaveLanded(error);
    Finish(Outcome::kFailed, error);
  }

  void Diagnose(const ApiError& error, const Value& before) {
    const bool gone = current_.is_null() || IsNamesake(current_);
    if (gone && write().action == Action::kDelete) return Succeed(before, {});
    const bool moved = !write().resource_version.is_null() &&
                       ObjectView(current_).resource_version() != write().resource_version;
    if (moved || (gone && !write().uid.is_null())) return Finish(Outcome::kConflict, error);
    // The request was built from `before`, so one built from the present object may do.
    const bool worth_resending = gone ? creates() : error.code == 409 || current_ != before;
    if (worth_resending && ++resends_ <= kMostResends) return Send();
    // The object keeps changing, which does not make the write invalid.
    Finish(Outcome::kFailed, worth_resending && error.code == 422 ? Outdated() : error);
  }

  // Reads the object into `current_` and the cache. If it `must`, a failure ends the plan.
  void Fetch(Task then, bool must = true) {
    const Value cached_uid =
        homes_.empty() ? Value() : ObjectView(homes_[0]->collection.Find(write().key)).uid();
    writer_.cluster_.Send(
        {.resource = resource_,
         .ns = std::string(write().key.ns.str()),
         .name = std::string(write().key.name.str()),
         .keep_managed_fields = KeepsManagedFields()},
        writer_.lifetime_.Guard([this, cached_uid, must,
                                 then = std::move(then)](const ApiResult<Value>& reply) mutable {
          if (reply || reply.error().code == 404) {
            current_ = reply.value_or(Value());
            for (const auto& home : homes_) {
              if (reply) {
                home->collection.AddReply(*reply);
              } else {
                home->collection.AddRemoval(write().key, cached_uid);
              }
            }
          } else if (must && reply.error().transient()) {
            return Finish(Outcome::kFailed, reply.error());
          } else if (!homes_.empty()) {  // Without leave to read one object, the cache must do.
            current_ = homes_[0]->collection.Find(write().key);
          }
          then();
        }));
  }

  void Finish(Outcome outcome, const ApiError& error) {
    if (outcome == Outcome::kConflict) writer_.conflicts_.Increment();
    if (outcome == Outcome::kFailed) writer_.failures_.Increment();
    PlanResult result = std::move(result_);
    result.outcome = outcome;
    result.error = error;
    result.remaining.assign(writes_.begin() + next_, writes_.end());
    for (Write& left : result.remaining) {
      left.follows_success |= result.wrote;
      if (left.guard_only_if_first && result.wrote) left.resource_version = {};
    }
    Writer& writer = writer_;
    Done done = std::move(done_);
    --writer.in_flight_[static_cast<size_t>(priority_)];
    writer.plans_.erase(self_);
    done(std::move(result));
    if (writer.on_room_) writer.on_room_();
  }

  Writer& writer_;
  std::list<Execution>::iterator self_;
  std::vector<Write> writes_;
  Priority priority_;
  Done done_;
  std::function<bool()> allowed_;
  PlanResult result_;

  // Of the present write.
  size_t next_ = 0;
  int resends_ = 0;
  ResourcePtr resource_;
  Cache::Entries homes_;
  Value current_;
};

Writer::Writer(Executor& executor, Cluster& cluster, Discovery& discovery, Cache& cache,
               Metrics& metrics, Random random, int window)
    : executor_(executor),
      cluster_(cluster),
      discovery_(discovery),
      cache_(cache),
      random_(random),
      window_(window),
      events_(executor, cluster, random.Fork("events"),
              [this] {
                if (on_room_) on_room_();
              }),
      latency_(metrics.AddSeconds("kstage_write_duration_seconds",
                                  "Time from sending a write to its answer.")),
      skipped_(metrics.AddCounter("kstage_writes_skipped_total",
                                  "Writes not sent because they would change nothing.")),
      conflicts_(metrics.AddCounter("kstage_write_conflicts_total",
                                    "Writes given up because their object had changed.")),
      failures_(metrics.AddCounter("kstage_write_failures_total", "Writes that failed.")) {}

Writer::~Writer() = default;

void Writer::Execute(std::vector<Write> writes, Priority priority, Done done,
                     std::function<bool()> allowed) {
  ++in_flight_[static_cast<size_t>(priority)];
  plans_.emplace_front(*this, std::move(writes), priority, std::move(done), std::move(allowed));
  plans_.front().Start(plans_.begin());
}

bool Writer::HasRoom(Priority priority) const {
  const int events = priority == Priority::kNormal ? events_.in_flight() : 0;
  return in_flight_[static_cast<size_t>(priority)] + events < window_;
}

}  // namespace kstage
