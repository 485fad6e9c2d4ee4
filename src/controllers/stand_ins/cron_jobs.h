#pragma once

#include <memory>
#include <vector>

#include "runtime/controller.h"
#include "runtime/index.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Starts the Jobs of CronJobs, and deletes old ones. For OnDemand.
class CronJobs {
 public:
  static inline const KindRef& kKind = kCronJob;
  static bool Concerns(const Value& /*cron_job*/) { return true; }
  static std::vector<KindRef> Needs() { return {kJob}; }

  explicit CronJobs(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::shared_ptr<Collection> cron_jobs_;
  std::shared_ptr<Collection> jobs_;
  Index by_owner_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
