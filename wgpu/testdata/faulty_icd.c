// A Vulkan driver that passes everything on to another, which FAULTY_ICD_TARGET
// names, and fails as a real GPU does when FAULTY_ICD_FAULT says so:
//
//   memory  no memory can be allocated
//   lost    the device is lost, as creating a buffer finds out

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4 };

typedef void *(*lookup_fn)(void *object, const char *name);
typedef int32_t (*create_fn)(void *device, void *info, void *allocator, void *result);

static lookup_fn real_device_proc;
static create_fn real_allocate_memory, real_create_buffer;

static void *target(const char *name) {
	return dlsym(dlopen(getenv("FAULTY_ICD_TARGET"), RTLD_NOW), name);
}

static int fault(const char *name) {
	const char *now = getenv("FAULTY_ICD_FAULT");
	return now != NULL && strcmp(now, name) == 0;
}

static int32_t allocate_memory(void *device, void *info, void *allocator, void *result) {
	return fault("memory") ? OUT_OF_DEVICE_MEMORY : real_allocate_memory(device, info, allocator, result);
}

static int32_t create_buffer(void *device, void *info, void *allocator, void *result) {
	return fault("lost") ? DEVICE_LOST : real_create_buffer(device, info, allocator, result);
}

static void *device_proc(void *device, const char *name) {
	void *real = real_device_proc(device, name);
	if (strcmp(name, "vkAllocateMemory") == 0) {
		real_allocate_memory = real;
		return allocate_memory;
	}
	if (strcmp(name, "vkCreateBuffer") == 0) {
		real_create_buffer = real;
		return create_buffer;
	}
	return real;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
	void *real = ((lookup_fn)target("vk_icdGetInstanceProcAddr"))(instance, name);
	if (real != NULL && strcmp(name, "vkGetDeviceProcAddr") == 0) {
		real_device_proc = real;
		return device_proc;
	}
	return real;
}

void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name) {
	return ((lookup_fn)target("vk_icdGetPhysicalDeviceProcAddr"))(instance, name);
}

int32_t vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
	return ((int32_t (*)(uint32_t *))target("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
