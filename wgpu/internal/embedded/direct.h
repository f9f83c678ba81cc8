//go:build cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

#include <stddef.h>
#include <stdint.h>

// WGPULimits of the linked library, with the fields for graphics left unnamed.
typedef struct {
	uint32_t textures_and_groups[11];
	uint32_t storage_buffers;
	uint32_t other_resources[2];
	uint64_t uniform_binding, storage_binding;
	uint32_t uniform_align, storage_align, vertex_buffers;
	uint64_t buffer;
	uint32_t rendering[6];
	uint32_t workgroup_bytes, invocations, workgroup_size[3], workgroups;
} weft_limits;

void *weft_create_instance(uint32_t apis);
weft_limits weft_adapter_limits(void *adapter);
void *weft_request_device(void *adapter, uintptr_t sink);
