#include "results/prices.h"

#include <absl/strings/numbers.h>

#include <cmath>
#include <utility>

#include "base/file.h"
#include "base/unicode.h"
#include "value/json.h"
#include "value/yaml.h"

namespace kstage::results {
namespace {

std::optional<double> AsPrice(const Value& value) {
  double price = value.number();
  if (!value.is_number() && !absl::SimpleAtod(value.str(), &price)) return std::nullopt;
  return std::isfinite(price) && price >= 0 ? std::optional(price) : std::nullopt;
}

Result<Value> ParsePrices(std::string bytes) {
  KSTAGE_ASSIGN(const std::string text, ToUtf8(std::move(bytes)));
  KSTAGE_ASSIGN(const std::vector<YamlDocument> documents, ParseYamlStream(text));
  if (documents.size() != 1 || documents[0].value.keys().empty())
    return Fail("it must be one map from instance types to prices, as in \"m7i.large: 0.1008\"");
  for (const auto& [type, price] : documents[0].value.members()) {
    if (!AsPrice(price))
      return Fail("the price of {:?} is {}, and not a number such as 0.25", type, ToJson(price));
  }
  return documents[0].value;
}

}  // namespace

Result<Prices> Prices::Read(const std::string& path) {
  KSTAGE_ASSIGN(std::string bytes, ReadFile(path));
  const Result<Value> parsed = ParsePrices(std::move(bytes));
  if (!parsed) return Fail("{}: {}", path, parsed.error().message);
  Prices prices;
  prices.by_type_ = *parsed;
  return prices;
}

std::optional<double> Prices::Of(const Value& annotation, const Value& labels) const {
  if (!annotation.is_null()) return AsPrice(annotation);
  return AsPrice(by_type_[labels["node.kubernetes.io/instance-type"].str()]);
}

}  // namespace kstage::results
