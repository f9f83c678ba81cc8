//go:build cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64))

#include "_cgo_export.h"

// The declarations below follow the ABI of the linked library, whose header lies in
// another module and cannot be included.

typedef void (*report_fn)(uint32_t kind, char *message, uintptr_t sink);

typedef struct {
	struct { void *next; uint32_t type; } chain;
	uint32_t apis, other_options[3];
	char *compiler_paths[2];
} instance_extras;

typedef struct {
	void *next;
	weft_limits limits;
} chained_limits;

typedef struct {
	void *next, *label;
	size_t feature_count;
	uint32_t *features;
	chained_limits *limits;
	void *queue_next, *queue_label;
	report_fn lost;
	uintptr_t lost_sink;
	void *failed_next;
	report_fn failed;
	uintptr_t failed_sink;
} device_descriptor;

typedef struct {
	void *device;
	uintptr_t sink;
} request;

void *wgpuCreateInstance(instance_extras **descriptor);
uint32_t wgpuAdapterGetLimits(void *adapter, chained_limits *limits);
void wgpuAdapterRequestDevice(void *adapter, device_descriptor *descriptor,
                              void (*done)(uint32_t, void *, char *, request *), request *r);

void *weft_create_instance(uint32_t apis) {
	instance_extras extras = {.chain.type = 0x30006, .apis = apis};
	instance_extras *descriptor = &extras; // which holds nothing but its chain
	return wgpuCreateInstance(&descriptor);
}

weft_limits weft_adapter_limits(void *adapter) {
	chained_limits supported = {0};
	wgpuAdapterGetLimits(adapter, &supported);
	return supported.limits;
}

static void requested(uint32_t status, void *device, char *message, request *r) {
	r->device = device;
	if (device == NULL) {
		weftFailed(0, message, r->sink);
	}
}

void *weft_request_device(void *adapter, uintptr_t sink) {
	chained_limits required = {.limits = weft_adapter_limits(adapter)};
	device_descriptor descriptor = {
		.limits = &required,
		.lost = weftLost,
		.lost_sink = sink,
		.failed = weftFailed,
		.failed_sink = sink,
	};
	request r = {.sink = sink};
	wgpuAdapterRequestDevice(adapter, &descriptor, requested, &r); // calls back before it returns
	return r.device;
}
