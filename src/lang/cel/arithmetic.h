#pragma once

#include "lang/cel/datum.h"

// CEL's arithmetic operators. Overflow and operands of the wrong kinds give an error.
namespace kstage::cel {

Datum Add(const Datum& a, const Datum& b);
Datum Subtract(const Datum& a, const Datum& b);
Datum Multiply(const Datum& a, const Datum& b);
Datum Divide(const Datum& a, const Datum& b);
Datum Modulo(const Datum& a, const Datum& b);
Datum Negate(const Datum& a);

}  // namespace kstage::cel
