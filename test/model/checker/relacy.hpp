#ifndef TEST_MODEL_RELACY_HPP
#define TEST_MODEL_RELACY_HPP

#include <relacy/relacy.hpp>

#undef new
#undef delete

#include "checker/checker.h"

#endif
