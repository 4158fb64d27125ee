/* A program that knows nothing of Dagr. */
#include "relu.h"

int main(void)
{
    run_relu(5);
}
