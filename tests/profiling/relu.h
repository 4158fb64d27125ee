#ifndef TESTS_PROFILING_RELU_H
#define TESTS_PROFILING_RELU_H

/* Runs oneDNN's ReLU that many times, on enough data for it to use its threads. */
void run_relu(int times);

#endif
