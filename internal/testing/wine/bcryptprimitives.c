// Go's runtime takes its random numbers from ProcessPrng, which Wine 8
// lacks. scripts/test-wine builds this stand-in into its prefix.

#include <windows.h>

BOOLEAN WINAPI SystemFunction036(void *buffer, ULONG size); // RtlGenRandom

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) {
	return SystemFunction036(buffer, (ULONG)size);
}
