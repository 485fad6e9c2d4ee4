#include "cluster/client/crd.h"

namespace kstage {

std::vector<KindRef> KindsOfCrd(const Value& crd) {
  const Value& spec = crd["spec"];
  std::vector<KindRef> kinds;
  for (const Value& version : spec["versions"].items()) {
    if (!version["served"].boolean()) continue;
    kinds.push_back({fmt::format("{}/{}", spec["group"].str(), version["name"].str()),
                     std::string(spec["names"]["kind"].str())});
  }
  return kinds;
}

Result<> AwaitServed(Session& session, const Value& crd, Served how) {
  const Time deadline = session.Now() + 1min;
  for (const KindRef& kind : KindsOfCrd(crd)) {
    const auto ask = [&] {
      return how == Served::kListable ? session.List(kind).transform([](const auto&) {})
                                      : session.Resolve(kind).transform([](const auto&) {});
    };
    for (ApiResult<void> served = ask(); !served; served = ask()) {
      if (session.Now() > deadline) return Fail("{}", served.error().message);
      KSTAGE_TRY(session.Pause(20ms));
    }
  }
  return {};
}

}  // namespace kstage
