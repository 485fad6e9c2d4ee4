#include "controllers/stand_ins/neighbours.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "controllers/stand_ins/counts.h"

namespace kstage::stand_ins {

bool Vocabulary::Learn(PodView pod) {
  const Value key = PodTerms::KeyOf(pod.pod_spec());
  if (key.is_null()) return false;
  const Value lesson = Value::Array({key, pod.labels()});
  if (std::exchange(last_learned_, lesson) == lesson) return false;
  const size_t known = keys_.size();
  const auto learn = [&](const PodTerms::Term& term) {
    const PodFilter filter(term.filter);
    for (const std::string& label : filter.label_keys()) keys_.emplace(label);
    reads_namespaces_ |= filter.reads_namespaces();
  };
  const PodTerms terms(pod);
  std::ranges::for_each(terms.affinity, learn);
  std::ranges::for_each(terms.anti_affinity, learn);
  std::ranges::for_each(terms.spread, learn);
  return !std::exchange(in_use_, true) || keys_.size() > known;
}

Value Vocabulary::LooksOf(PodView pod) const {
  const Value& labels = pod.labels();
  std::vector<Value::Member> read;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (keys_.contains(labels.keys()[i]))
      read.emplace_back(labels.keys()[i].str(), labels.values()[i]);
  }
  return Value::Array(
      {pod.metadata()["namespace"], read.size() == labels.size() ? labels : Value::Object(read)});
}

Value Vocabulary::LikenessOf(PodView pod) const {
  if (!in_use_) return {};
  return Value::Array({LooksOf(pod), PodTerms::KeyOf(pod.pod_spec())});
}

// The pods that one filter matches.
struct Neighbours::Subject {
  struct Count {
    Census* census;
    bool with_terminating;
  };

  PodFilter filter;
  std::vector<Group*> groups;
  std::vector<Count> counts;
  // Of the pods whose anti-affinity is against these, one for each topology key.
  std::vector<Census*> foes;
};

// The pods that look alike.
struct Neighbours::Group {
  Value looks;
  std::vector<Subject*> subjects;
  // By node: those that stay, and those that are terminating.
  std::array<absl::flat_hash_map<size_t, int64_t>, 2> residents;
};

// For pods that are alike.
class Neighbours::Rules final : public NodeLedger::Veto {
 public:
  struct Spread {
    Census* census;
    PodTerms::Spread term;
    // 1 if the pod itself will count.
    int64_t own = 0;
    // How many may be in a domain before it comes.
    int64_t most = 0;
  };

  explicit Rules(const Group& group) : group_(group) {}

  void Refresh() {
    version_ = 0;
    foes_.clear();
    for (const Subject* subject : group_.subjects) foes_.append_range(subject->foes);
    for (const auto* censuses : {&foes_, &sought, &shunned}) {
      for (Census* census : *censuses) version_ += census->Refresh();
    }
    std::erase_if(foes_, [](const Census* census) { return census->empty(); });
    for (Spread& spread : spreads) {
      version_ += spread.census->Refresh();
      const bool enough = spread.census->domains().size() >= spread.term.min_domains;
      spread.most = (enough ? spread.census->least() : 0) + spread.term.max_skew - spread.own;
    }
  }

  uint64_t version() const override { return version_; }

  std::string_view Against(size_t node) const override {
    for (const Spread& spread : spreads) {
      if (spread.census->domains().Of(node) == Domains::kNone) {
        return "node(s) didn't match pod topology spread constraints (missing required label)";
      }
      if (spread.census->Around(node) > spread.most)
        return "node(s) didn't match pod topology spread constraints";
    }
    if (!HasCompany(node)) return "node(s) didn't match pod affinity rules";
    const auto is_near = [&](const Census* census) { return census->Around(node) > 0; };
    if (std::ranges::any_of(shunned, is_near))
      return "node(s) didn't match pod anti-affinity rules";
    if (std::ranges::any_of(foes_, is_near))
      return "node(s) didn't satisfy existing pods anti-affinity rules";
    return "";
  }

  std::vector<Census*> sought;
  bool seeks_its_like = false;
  std::vector<Census*> shunned;
  // Where such a pod counts as a foe, once it has a node.
  std::vector<Census*> enmities;
  std::vector<Spread> spreads;

 private:
  // The first of a group that seeks its own like may go anywhere, or it would never start.
  bool HasCompany(size_t node) const {
    bool found = true;
    bool first = seeks_its_like;
    for (const Census* census : sought) {
      if (census->domains().Of(node) == Domains::kNone) return false;
      found &= census->Around(node) > 0;
      first &= census->empty();
    }
    return found || first;
  }

  const Group& group_;
  std::vector<Census*> foes_;
  uint64_t version_ = 0;
};

Neighbours::Neighbours(const NodeLedger& ledger, const Vocabulary& vocabulary,
                       const Collection& namespaces)
    : ledger_(ledger), vocabulary_(vocabulary), namespaces_(namespaces) {}

Neighbours::~Neighbours() = default;

void Neighbours::Book(size_t node, PodView pod, int sign) {
  if (!PodTerms::KeyOf(pod.pod_spec()).at(1).empty()) {
    for (Census* census : RulesOf(pod).enmities) census->Add(node, sign);
  }
  Group& group = GroupOf(pod);
  const bool terminating = pod.terminating();
  AddToCount(group.residents[terminating ? 1 : 0], node, sign);
  for (const Subject* subject : group.subjects) {
    for (const Subject::Count& count : subject->counts) {
      if (count.with_terminating || !terminating) count.census->Add(node, sign);
    }
  }
}

const NodeLedger::Veto& Neighbours::VetoFor(PodView pod) {
  Rules& rules = RulesOf(pod);
  rules.Refresh();
  return rules;
}

void Neighbours::LinkIfMatching(Subject& subject, Group& group) {
  const Value& ns = group.looks.at(0);
  const Value& ns_labels = ObjectView(namespaces_.Find({"", ns.str()})).labels();
  if (!subject.filter.Matches(ns, ns_labels, group.looks.at(1))) return;
  subject.groups.push_back(&group);
  group.subjects.push_back(&subject);
}

Neighbours::Group& Neighbours::GroupOf(PodView pod) {
  const Value looks = vocabulary_.LooksOf(pod);
  std::unique_ptr<Group>& group = groups_[looks];
  if (group) return *group;
  group = std::make_unique<Group>(looks);
  std::vector<Value> labels{Value()};
  for (const auto& [key, value] : looks.at(1).members())
    labels.push_back(Value::Array({key, value}));
  for (const Value& label : labels) {
    groups_by_label_[label].push_back(group.get());
    for (Subject* subject : subjects_by_label_[label]) LinkIfMatching(*subject, *group);
  }
  return *group;
}

Neighbours::Subject& Neighbours::SubjectOf(const Value& filter) {
  std::unique_ptr<Subject>& subject = subjects_[filter];
  if (subject) return *subject;
  subject = std::make_unique<Subject>(PodFilter(filter));
  const Value label = subject->filter.common_label();
  subjects_by_label_[label].push_back(subject.get());
  for (Group* group : groups_by_label_[label]) LinkIfMatching(*subject, *group);
  return *subject;
}

Domains& Neighbours::DomainsOf(const Value& topology_key) {
  std::unique_ptr<Domains>& domains = domains_[topology_key];
  if (!domains) domains = std::make_unique<Domains>(ledger_, topology_key);
  return *domains;
}

// Only nodes that have the keys of all the pod's constraints count.
Domains& Neighbours::DomainsOf(const PodTerms::Spread& term, const PodTerms& terms,
                               PodSpecView spec) {
  Value keys;
  for (const PodTerms::Spread& other : terms.spread) keys = keys.Appended(other.topology_key);
  std::unique_ptr<Domains>& domains =
      domains_[Value::Array({term.topology_key, keys, term.honours_affinity, term.honours_taints,
                             Constraints::KeyOf(spec)})];
  if (domains) return *domains;
  const auto counts = [keys, term, constraints = Constraints(spec)](NodeShape shape) {
    const auto is_there = [&](const Value& key) { return shape.labels().FindKey(key) != nullptr; };
    return std::ranges::all_of(keys.items(), is_there) &&
           (!term.honours_affinity || constraints.Selects(shape)) &&
           (!term.honours_taints || !constraints.IsRepelled(shape, Constraints::Purpose::kToStart));
  };
  domains = std::make_unique<Domains>(ledger_, term.topology_key, counts);
  return *domains;
}

Census& Neighbours::Matching(Subject& subject, Domains& domains, bool with_terminating) {
  for (const Subject::Count& count : subject.counts) {
    if (&count.census->domains() == &domains && count.with_terminating == with_terminating)
      return *count.census;
  }
  Census& census = censuses_.emplace_back(domains);
  subject.counts.push_back({&census, with_terminating});
  for (const Group* group : subject.groups) {
    for (size_t i = 0; i < (with_terminating ? 2U : 1U); ++i) {
      for (const auto& [node, pods] : group->residents[i]) census.Add(node, pods);
    }
  }
  return census;
}

Neighbours::Rules& Neighbours::RulesOf(PodView pod) {
  std::unique_ptr<Rules>& rules =
      rules_[Value::Array({vocabulary_.LikenessOf(pod), Constraints::KeyOf(pod.pod_spec())})];
  if (rules) return *rules;
  const Group& group = GroupOf(pod);
  rules = std::make_unique<Rules>(group);
  const PodTerms terms(pod);
  for (const PodTerms::Term& term : terms.affinity) {
    Subject& subject = SubjectOf(term.filter);
    rules->sought.push_back(&Matching(subject, DomainsOf(term.topology_key), true));
    rules->seeks_its_like = std::ranges::contains(group.subjects, &subject);
  }
  for (const PodTerms::Term& term : terms.anti_affinity) {
    Subject& subject = SubjectOf(term.filter);
    Domains& domains = DomainsOf(term.topology_key);
    rules->shunned.push_back(&Matching(subject, domains, true));
    const auto foes = std::ranges::find(subject.foes, &domains,
                                        [](const Census* census) { return &census->domains(); });
    rules->enmities.push_back(foes != subject.foes.end()
                                  ? *foes
                                  : subject.foes.emplace_back(&censuses_.emplace_back(domains)));
  }
  for (const PodTerms::Spread& term : terms.spread) {
    Subject& subject = SubjectOf(term.filter);
    Domains& domains = DomainsOf(term, terms, pod.pod_spec());
    // To the real scheduler, a selector without requirements matches the pod but counts no others.
    Census& census = subject.filter.label_keys().empty() ? censuses_.emplace_back(domains)
                                                         : Matching(subject, domains, false);
    rules->spreads.push_back(
        {&census, term, std::ranges::contains(group.subjects, &subject) ? 1 : 0});
  }
  return *rules;
}

}  // namespace kstage::stand_ins
