//go:build cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

// The calls that an open device makes. The structs follow the binding's
// webgpu.h, which lies in another module and cannot be included.

#include "calls.h"

typedef struct {
	void *next, *label;
} header;

typedef struct {
	header header;
	size_t count;
	void *items;
} list_descriptor;

typedef struct {
	header header;
	uint32_t usage;
	uint64_t size;
	uint32_t mapped;
} buffer_descriptor;

typedef struct {
	void *next;
	uint32_t binding, visibility;
	struct { void *next; uint32_t type, dynamic; uint64_t least_size; } buffer;
	struct { void *next; uint32_t type; } sampler;
	struct { void *next; uint32_t fields[3]; } texture, storage_texture;
} layout_entry;

typedef struct {
	void *next;
	uint32_t binding;
	weft_range range;
	void *sampler, *texture;
} group_entry;

typedef struct {
	header header;
	weft_handle layout;
	size_t count;
	group_entry *entries;
} group_descriptor;

typedef struct {
	struct { void *next; uint32_t type; } chain;
	char *code;
} wgsl_source;

typedef struct {
	header header;
	weft_handle layout;
	struct { void *next; weft_handle module; char *entry; size_t constant_count; void *constants; } stage;
} pipeline_descriptor;

weft_handle wgpuDeviceCreateBuffer(weft_handle device, buffer_descriptor *);
weft_handle wgpuDeviceCreateBindGroupLayout(weft_handle device, list_descriptor *);
weft_handle wgpuDeviceCreateBindGroup(weft_handle device, group_descriptor *);
weft_handle wgpuDeviceCreateShaderModule(weft_handle device, list_descriptor *);
weft_handle wgpuDeviceCreatePipelineLayout(weft_handle device, list_descriptor *);
weft_handle wgpuDeviceCreateComputePipeline(weft_handle device, pipeline_descriptor *);
uint32_t wgpuDevicePoll(weft_handle device, uint32_t wait, void *index);
weft_handle wgpuCommandEncoderBeginComputePass(weft_handle encoder, void *descriptor);
void wgpuComputePassEncoderSetPipeline(weft_handle pass, weft_handle pipeline);
void wgpuComputePassEncoderSetBindGroup(weft_handle pass, uint32_t index, weft_handle group, size_t count, uint32_t *offsets);
void wgpuComputePassEncoderDispatchWorkgroups(weft_handle pass, uint32_t x, uint32_t y, uint32_t z);
void wgpuComputePassEncoderEnd(weft_handle pass);
void wgpuComputePassEncoderRelease(weft_handle pass);
void wgpuQueueSubmit(weft_handle queue, size_t count, weft_handle *commands);
void wgpuQueueOnSubmittedWorkDone(weft_handle queue, void (*done)(uint32_t, uintptr_t), uintptr_t progress);
void wgpuBufferMapAsync(weft_handle buffer, uint32_t mode, size_t offset, size_t size, void (*done)(uint32_t, int *), int *status);
void *wgpuBufferGetMappedRange(weft_handle buffer, size_t offset, size_t size);

void weftFinished(uint32_t status, uintptr_t progress); // in Go

weft_handle weft_new_buffer(weft_handle device, uint64_t size, uint32_t usage) {
	return wgpuDeviceCreateBuffer(device, &(buffer_descriptor){.usage = usage, .size = size});
}

weft_handle weft_new_layout(weft_handle device, uint8_t *access, size_t count) {
	enum { compute_stage = 4, uniform = 1, storage = 2, read_only_storage = 3 };
	static const uint32_t types[] = {read_only_storage, storage, uniform}; // indexed by driver.Access
	layout_entry entries[count + 1];                                       // an array may not be empty
	for (size_t i = 0; i < count; i++) {
		uint32_t type = types[access[i]];
		entries[i] = (layout_entry){.binding = i, .visibility = compute_stage, .buffer = {.type = type, .dynamic = type == uniform}};
	}
	return wgpuDeviceCreateBindGroupLayout(device, &(list_descriptor){.count = count, .items = entries});
}

weft_handle weft_new_group(weft_handle device, weft_handle layout, weft_range *ranges, size_t count) {
	group_entry entries[count + 1];
	for (size_t i = 0; i < count; i++) {
		entries[i] = (group_entry){.binding = i, .range = ranges[i]};
	}
	return wgpuDeviceCreateBindGroup(device, &(group_descriptor){.layout = layout, .count = count, .entries = entries});
}

weft_handle weft_new_module(weft_handle device, char *source) {
	enum { wgsl_type = 6 };
	wgsl_source wgsl = {.chain.type = wgsl_type, .code = source};
	return wgpuDeviceCreateShaderModule(device, &(list_descriptor){.header.next = &wgsl}); // with no hints
}

weft_handle weft_new_pipeline_layout(weft_handle device, weft_handle *layouts, size_t count) {
	return wgpuDeviceCreatePipelineLayout(device, &(list_descriptor){.count = count, .items = layouts});
}

weft_handle weft_new_pipeline(weft_handle device, weft_handle layout, weft_handle module, char *entry) {
	pipeline_descriptor descriptor = {.layout = layout, .stage = {.module = module, .entry = entry}};
	return wgpuDeviceCreateComputePipeline(device, &descriptor);
}

void weft_record_pass(weft_handle encoder, weft_dispatch *dispatches, size_t count, weft_handle uniforms) {
	weft_handle pass = wgpuCommandEncoderBeginComputePass(encoder, NULL), pipeline = 0;
	for (weft_dispatch *d = dispatches; d < dispatches + count; d++) {
		uint32_t offset = d->uniform_offset;
		if (d->pipeline != pipeline) {
			pipeline = d->pipeline;
			wgpuComputePassEncoderSetPipeline(pass, pipeline);
		}
		wgpuComputePassEncoderSetBindGroup(pass, 0, d->group, 0, &offset);
		if (d->uniform_offset >= 0) {
			wgpuComputePassEncoderSetBindGroup(pass, 1, uniforms, 1, &offset);
		}
		wgpuComputePassEncoderDispatchWorkgroups(pass, d->workgroups[0], d->workgroups[1], d->workgroups[2]);
	}
	wgpuComputePassEncoderEnd(pass);
	wgpuComputePassEncoderRelease(pass);
}

void weft_submit(weft_handle queue, weft_handle commands, uintptr_t progress) {
	wgpuQueueSubmit(queue, 1, &commands);
	wgpuQueueOnSubmittedWorkDone(queue, weftFinished, progress);
}

static void mapped(uint32_t result, int *status) { *status = result; }

void *weft_map(weft_handle device, weft_handle buffer, size_t size) {
	enum { read = 1, pending = -1, success = 0 };
	int status = pending;
	wgpuBufferMapAsync(buffer, read, 0, size, mapped, &status);
	while (status == pending) {
		wgpuDevicePoll(device, 0, NULL);
	}
	return status == success ? wgpuBufferGetMappedRange(buffer, 0, size) : NULL;
}
