/* A laptop's driver looks for these in the program, and then draws on the discrete card. CUDA can
 * share a buffer only with a context there. */
__declspec(dllexport) const unsigned NvOptimusEnablement = 1;
__declspec(dllexport) const int AmdPowerXpressRequestHighPerformance = 1;
