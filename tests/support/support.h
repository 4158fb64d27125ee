/* Everything that the tests of every topic use. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "support/boxes.h"
#include "support/check.h"
#include "support/child.h"
#include "support/fixture.h"
#include "support/gate.h"
#include "support/grid.h"
#include "support/kernels.h"
#include "support/sanitizers.h"
#include "support/suite.h"
#include "support/system.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#endif
