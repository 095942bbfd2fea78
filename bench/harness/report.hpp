/* The forms that results are given in. Tables go to standard output. */
#pragma once

#include <cstdio>

#include "harness/sampler.hpp"

/* One workload's contestants, side by side. */
void print_figures(const Results& results);

/* Each row against its best peer, its must and its goal. */
void print_verdicts(const Results& results);

void write_csv(FILE* file, const Results& results);
