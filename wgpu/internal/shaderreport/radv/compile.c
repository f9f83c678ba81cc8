// Compiles a compute shader with the first Vulkan device, which is meant to be
// RADV's null Radeon, and prints the driver's statistics and machine code.
//
//   compile FILE.spv STORAGE_BUFFERS
//
// Each statistic is a line "name: value", and an empty line ends them. The
// layout is Weft's: storage buffers in set 0, and parameters either as push
// constants or as a dynamic uniform in set 1.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { MAX_BUFFERS = 32, MAX_PUSH_BYTES = 256, MAX_STATISTICS = 64, MAX_LISTINGS = 8 };

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define MUST(call) require((call) >= VK_SUCCESS, #call)
#define EXTENSION(device, name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static void require(int ok, const char *what) {
  if (!ok) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

// Opens the device with every feature that it has, but for those of
// robustness, which change the code: there it asks for what wgpu does.
static VkDevice open_device(void) {
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  VkInstance instance;
  MUST(vkCreateInstance(&instance_info, NULL, &instance));
  uint32_t count = 1;
  VkPhysicalDevice adapter;
  MUST(vkEnumeratePhysicalDevices(instance, &count, &adapter));
  require(count == 1, "finding a Vulkan device");

  VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
  VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &v13};
  VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &v12};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v11};
  vkGetPhysicalDeviceFeatures2(adapter, &features);
  VkPhysicalDeviceRobustness2FeaturesEXT robustness = {
      TYPE(PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT), .pNext = &features, .robustBufferAccess2 = VK_TRUE};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables = {
      TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR), .pNext = &robustness,
      .pipelineExecutableInfo = VK_TRUE};

  const char *extensions[] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME};
  float priority = 1;
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {
      TYPE(DEVICE_CREATE_INFO), .pNext = &executables, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
      .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
  VkDevice device;
  MUST(vkCreateDevice(adapter, &info, NULL, &device));
  return device;
}

static VkShaderModule read_module(VkDevice device, const char *path) {
  FILE *file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, "opening the shader");
  size_t size = ftell(file);
  uint32_t *code = malloc(size);
  rewind(file);
  require(code && fread(code, 1, size, file) == size, "reading the shader");
  VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code};
  VkShaderModule module;
  MUST(vkCreateShaderModule(device, &info, NULL, &module));
  return module;
}

static VkDescriptorSetLayout set_layout(VkDevice device, VkDescriptorType type, uint32_t count) {
  VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
  require(count <= MAX_BUFFERS, "fitting the buffers in a set");
  for (uint32_t i = 0; i < count; i++) {
    bindings[i] = (VkDescriptorSetLayoutBinding){
        .binding = i, .descriptorType = type, .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  }
  VkDescriptorSetLayoutCreateInfo info = {
      TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = count, .pBindings = bindings};
  VkDescriptorSetLayout layout;
  MUST(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
  return layout;
}

static VkPipeline compile(VkDevice device, VkShaderModule module, uint32_t buffers) {
  VkDescriptorSetLayout sets[] = {
      set_layout(device, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffers),
      set_layout(device, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1)};
  VkPushConstantRange constants = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = MAX_PUSH_BYTES};
  VkPipelineLayoutCreateInfo layout = {
      TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 2, .pSetLayouts = sets,
      .pushConstantRangeCount = 1, .pPushConstantRanges = &constants};
  VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO),
      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main"}};
  MUST(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
  VkPipeline pipeline;
  MUST(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void print_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
  VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
  uint32_t count = MAX_STATISTICS;
  for (uint32_t i = 0; i < count; i++) {
    statistics[i] = (VkPipelineExecutableStatisticKHR){TYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
  }
  MUST(EXTENSION(device, vkGetPipelineExecutableStatisticsKHR)(device, executable, &count, statistics));
  for (uint32_t i = 0; i < count; i++) {
    if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) {
      printf("%s: %" PRIu64 "\n", statistics[i].name, statistics[i].value.u64);
    }
  }
  printf("\n");
}

static void print_machine_code(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
  PFN_vkGetPipelineExecutableInternalRepresentationsKHR get = EXTENSION(device, vkGetPipelineExecutableInternalRepresentationsKHR);
  VkPipelineExecutableInternalRepresentationKHR listings[MAX_LISTINGS];
  uint32_t count = MAX_LISTINGS;
  for (uint32_t i = 0; i < count; i++) {
    listings[i] = (VkPipelineExecutableInternalRepresentationKHR){TYPE(PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR)};
  }
  MUST(get(device, executable, &count, listings)); // the names and sizes
  char *text = NULL;
  for (uint32_t i = 0; i < count; i++) {
    listings[i].pData = calloc(listings[i].dataSize + 1, 1);
    if (strcmp(listings[i].name, "Assembly") == 0) {
      text = listings[i].pData;
    }
  }
  require(text != NULL, "finding the machine code");
  MUST(get(device, executable, &count, listings));
  fputs(text, stdout);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: compile FILE.spv STORAGE_BUFFERS\n");
    return 2;
  }
  VkDevice device = open_device();
  VkPipeline pipeline = compile(device, read_module(device, argv[1]), atoi(argv[2]));
  VkPipelineExecutableInfoKHR executable = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline};
  print_statistics(device, &executable);
  print_machine_code(device, &executable);
  return 0;
}
