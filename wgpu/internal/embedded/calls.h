//go:build cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

#include <stddef.h>
#include <stdint.h>

// A handle is one of the library's objects. Go sees it as a number, so that it
// can pass arrays of them.
typedef uintptr_t weft_handle;

typedef struct {
	weft_handle buffer;
	uint64_t offset, size;
} weft_range;

typedef struct {
	weft_handle pipeline, group;
	uint32_t workgroups[3];
	int32_t uniform_offset; // negative if the dispatch has no parameters
} weft_dispatch;

weft_handle weft_new_buffer(weft_handle device, uint64_t size, uint32_t usage);
weft_handle weft_new_layout(weft_handle device, uint8_t *access, size_t count);
weft_handle weft_new_group(weft_handle device, weft_handle layout, weft_range *ranges, size_t count);
weft_handle weft_new_module(weft_handle device, char *source);
weft_handle weft_new_pipeline_layout(weft_handle device, weft_handle *layouts, size_t count);
weft_handle weft_new_pipeline(weft_handle device, weft_handle layout, weft_handle module, char *entry);

// weft_record_pass adds a compute pass to an encoder.
void weft_record_pass(weft_handle encoder, weft_dispatch *dispatches, size_t count, weft_handle uniforms);

// weft_submit starts a command buffer, and has weftFinished called when it is done.
void weft_submit(weft_handle queue, weft_handle commands, uintptr_t progress);

// weft_map maps the start of a buffer that no unfinished batch uses. It returns
// NULL if that fails.
void *weft_map(weft_handle device, weft_handle buffer, size_t size);

// These need no wrapper.
weft_handle wgpuDeviceCreateCommandEncoder(weft_handle device, void *descriptor);
void wgpuCommandEncoderCopyBufferToBuffer(weft_handle encoder, weft_handle from, uint64_t from_offset,
                                          weft_handle to, uint64_t to_offset, uint64_t size);
weft_handle wgpuCommandEncoderFinish(weft_handle encoder, void *descriptor);
void wgpuQueueWriteBuffer(weft_handle queue, weft_handle buffer, uint64_t offset, void *data, size_t size);
void wgpuBufferUnmap(weft_handle buffer);

void wgpuBindGroupLayoutRelease(weft_handle);
void wgpuBindGroupRelease(weft_handle);
void wgpuBufferRelease(weft_handle);
void wgpuCommandBufferRelease(weft_handle);
void wgpuCommandEncoderRelease(weft_handle);
void wgpuComputePipelineRelease(weft_handle);
void wgpuPipelineLayoutRelease(weft_handle);
void wgpuShaderModuleRelease(weft_handle);
