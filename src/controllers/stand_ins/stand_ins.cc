#include "controllers/stand_ins/stand_ins.h"

namespace kstage {

class StandIns::Parts {};

StandIns::StandIns(Executor& /*executor*/, Cluster& /*cluster*/, uint64_t /*seed*/) {}

StandIns::~StandIns() = default;

}  // namespace kstage
