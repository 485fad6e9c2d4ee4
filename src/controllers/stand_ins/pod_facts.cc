#include "controllers/stand_ins/pod_facts.h"

#include <charconv>
#include <utility>

#include "controllers/stand_ins/placement.h"

namespace kstage::stand_ins {
namespace {

int64_t NumberOr(std::string_view text, int32_t fallback) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : fallback;
}

int64_t OrdinalOf(PodView pod) {
  if (pod.controller().kind() == kStatefulSet.kind) {
    const size_t dash = pod.name().rfind('-');
    const std::string_view number = pod.name().substr(dash + 1);
    const bool is_padded = number.size() > 1 && number[0] == '0';
    return is_padded || pod.name().substr(0, dash) != pod.controller().name()
               ? -1
               : NumberOr(number, -1);
  }
  return NumberOr(pod.annotation(kCompletionIndex), -1);
}

// Times are packed as whole microseconds, which a value holds without allocating.
Value PackTime(Time time) {
  return std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count();
}

Time UnpackTime(const Value& packed) { return Time(std::chrono::microseconds(packed.integer())); }

Value FamilyKey(ObjectView member, const Value& owner_uid) {
  return Value::Array({member.key().ns, owner_uid});
}

}  // namespace

Value PodFacts::Pack(const Value& pod) {
  const PodView view(pod);
  const Value& owner = view.controller().uid();
  if (owner.is_null()) return {};
  const Time created = view.created();
  const int64_t ordinal = OrdinalOf(view);
  const bool ready = !view.ended() && view.ready();
  return Value::Array(
      {FamilyKey(view, owner), view.key().name, view.uid(), view.labels(),
       view.bound() ? view.node_name() : PinnedNode(view.pod_spec()), PackTime(created),
       ready ? PackTime(view.readiness().since().value_or(created)) : Value(), ordinal,
       view.restarts(), NumberOr(view.annotation("controller.kubernetes.io/pod-deletion-cost"), 0),
       std::to_underlying(view.phase()), view.bound(), view.terminating(),
       view.has_finalizer(kJobFinalizer),
       ordinal >= 0 && view.controller().kind() == kStatefulSet.kind});
}

PodFacts PodFacts::Unpack(const Value& packed) {
  const Value& ready_since = packed.at(6);
  return {
      .name = packed.at(1),
      .uid = packed.at(2),
      .labels = packed.at(3),
      .home = packed.at(4),
      .created = UnpackTime(packed.at(5)),
      .ready_since = ready_since.is_null() ? std::nullopt : std::optional(UnpackTime(ready_since)),
      .ordinal = packed.at(7).integer(),
      .restarts = packed.at(8).integer(),
      .deletion_cost = packed.at(9).integer(),
      .phase = static_cast<PodPhase>(packed.at(10).integer()),
      .bound = packed.at(11).boolean(),
      .terminating = packed.at(12).boolean(),
      .has_job_finalizer = packed.at(13).boolean(),
      .is_member = packed.at(14).boolean()};
}

Value PodFacts::FamilyUnder(ObjectView owner) { return FamilyKey(owner, owner.uid()); }

}  // namespace kstage::stand_ins
