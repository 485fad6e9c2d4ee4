#include "kubelet/usage_rule.h"

#include <algorithm>
#include <array>

#include "kube/object.h"
#include "schema/catalog.h"

namespace kstage::embedded_files {
std::string_view UsageForm();
}

namespace kstage::kubelet {

const cel::Environment& UsageEnvironment() {
  static const cel::Environment kEnvironment = [] {
    const schema::Catalog& catalog = schema::Catalog::Builtin();
    const schema::Type* pod = catalog.FindType({"v1", "Pod"});
    const schema::Type* container =
        pod->FindField("spec")->type->FindField("containers")->type->element;
    return cel::Environment{.variables = {{"node", catalog.FindType({"v1", "Node"})},
                                          {"pod", pod},
                                          {"container", container}}};
  }();
  return kEnvironment;
}

namespace {

class UsageActivation final : public cel::Activation {
 public:
  explicit UsageActivation(const UsageSubject& subject) : subject_(subject) {}

  Result<cel::Datum> Get(size_t slot) override {
    const std::array values{&subject_.node, &subject_.pod, &subject_.container};
    return cel::Datum::Borrow(*values.at(slot), UsageEnvironment().variables[slot].type);
  }
  Time Now() override { return subject_.now; }
  double RandomFraction() override { return subject_.random.Fraction(); }

 private:
  UsageSubject subject_;
};

std::vector<std::string> Strings(const Cursor& list) {
  std::vector<std::string> strings;
  for (const Value& item : list.value().items()) strings.emplace_back(item.str());
  return strings;
}

UsageRule::Item CompileItem(const Cursor& at) {
  UsageRule::Item item{.containers = Strings(at["containers"])};
  for (const Value& resource : at["usage"].value().keys()) {
    const Cursor amount = at["usage"][resource.str()];
    if (amount["value"].present()) {
      const Result<Quantity> quantity = Quantity::FromValue(amount["value"].value());
      if (!quantity) amount["value"].Error(quantity.error().message);
      item.usage.emplace(resource.str(), quantity.value_or(Quantity()));
    } else if (amount["expression"].present()) {
      const auto program = cel::Program::Compile(amount["expression"].text(), UsageEnvironment());
      if (program) {
        item.usage.emplace(resource.str(), *program);
      } else {
        amount["expression"].ErrorInside("CEL", program.error());
      }
    }
  }
  return item;
}

}  // namespace

Form UsageForm(const KindRef& kind) {
  static const Form kForm = Form::FromYaml(embedded_files::UsageForm());
  if (kind.kind == kClusterResourceUsage.kind) return kForm;
  return Form(kForm.schema().WithoutPath({"properties", "spec", "properties", "selector"}));
}

Result<Quantity> UsageRule::Item::Evaluate(std::string_view resource,
                                           const UsageSubject& subject) const {
  const auto found = usage.find(resource);
  if (found == usage.end()) return Quantity();
  if (const auto* fixed = std::get_if<Quantity>(&found->second)) return *fixed;
  UsageActivation activation(subject);
  KSTAGE_ASSIGN(const cel::Datum datum, std::get<cel::Program>(found->second).Evaluate(activation));
  if (datum.is(cel::Datum::Kind::kQuantity)) return datum.quantity();
  if (datum.is(cel::Datum::Kind::kDuration)) return Quantity::FromInt(datum.duration().count());
  if (datum.is_bool()) return Quantity::FromInt(datum.boolean() ? 1 : 0);
  if (datum.is_number()) return Quantity::FromDouble(datum.number());
  return Fail("a usage cannot be {}", datum.type_name());
}

std::optional<UsageRule> UsageRule::Compile(const Document& document, Diagnostics& diagnostics) {
  Diagnostics found;
  const Cursor root(document, found);
  UsageRule rule{.for_one_pod = document.kind() == kResourceUsage.kind};
  if (UsageForm(rule.for_one_pod ? kResourceUsage : kClusterResourceUsage).Check(root)) {
    const ObjectView object(document.value());
    const Cursor selector = root["spec"]["selector"];
    rule.namespaces = Strings(selector["matchNamespaces"]);
    rule.names = Strings(selector["matchNames"]);
    if (rule.for_one_pod) {
      rule.namespaces = {std::string(object.ns().empty() ? "default" : object.ns())};
      rule.names = {std::string(object.name())};
    }
    for (const Cursor& item : root["spec"]["usages"].items())
      rule.items.push_back(CompileItem(item));
  }
  diagnostics.append_range(found);
  if (HasErrors(found)) return std::nullopt;
  return rule;
}

bool UsageRule::Covers(std::string_view ns, std::string_view name) const {
  return (namespaces.empty() || std::ranges::contains(namespaces, ns)) &&
         (names.empty() || std::ranges::contains(names, name));
}

const UsageRule::Item* UsageRule::ItemFor(std::string_view container) const {
  const Item* general = nullptr;
  for (const Item& item : items) {
    if (std::ranges::contains(item.containers, container)) return &item;
    if (item.containers.empty() && general == nullptr) general = &item;
  }
  return general;
}

}  // namespace kstage::kubelet
