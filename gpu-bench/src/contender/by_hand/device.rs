//! The device and its resources. Each destroys itself, also when it is only half made.

use std::{ops::Range, ptr, slice};

use anyhow::{Context, Result, anyhow};
use ash::{khr::push_descriptor, vk};
use naga::{back::spv, valid};

use crate::{adapter::Adapter, trial::Skip, workload::Queue};

struct Instance {
    raw: ash::Instance,
    _loader: ash::Entry,
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, if there was one, is destroyed.
        unsafe { self.raw.destroy_instance(None) }
    }
}

pub struct Device {
    pub(super) raw: ash::Device,
    pub(super) push: push_descriptor::Device,
    main_family: u32,
    compute_family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    _instance: Instance,
}

impl Device {
    pub fn open(adapter: &Adapter) -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        // SAFETY: the system's loader is trusted, and outlives the instance.
        let instance = unsafe {
            let loader = ash::Entry::load()?;
            let raw = loader.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            Instance { raw, _loader: loader }
        };
        // SAFETY: these only query a live instance and its own physical devices.
        let (physical, version, extensions, families, memory) = unsafe {
            let raw = &instance.raw;
            let (physical, properties) = (raw.enumerate_physical_devices()?.into_iter())
                .map(|physical| (physical, raw.get_physical_device_properties(physical)))
                .find(|(_, it)| {
                    it.device_name_as_c_str()
                        .is_ok_and(|name| name.to_string_lossy() == adapter.name)
                })
                .context("the adapter is gone")?;
            (
                physical,
                properties.api_version,
                raw.enumerate_device_extension_properties(physical)?,
                raw.get_physical_device_queue_family_properties(physical),
                raw.get_physical_device_memory_properties(physical),
            )
        };
        let pushes = extensions
            .iter()
            .any(|it| it.extension_name_as_c_str().is_ok_and(|it| it == push_descriptor::NAME));
        if version < vk::API_VERSION_1_2 || !pushes {
            return Skip::because("it needs Vulkan 1.2 and push descriptors");
        }

        let kinds = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = |flags| {
            (0..)
                .zip(&families)
                .find(|(_, it)| it.queue_flags & kinds == flags)
                .map(|(index, _)| index)
        };
        let dedicated = family(vk::QueueFlags::COMPUTE);
        let main_family = family(kinds).or(dedicated).context("no queue can compute")?;
        let compute_family = dedicated.unwrap_or(main_family);
        let queues = [main_family, compute_family].map(|family| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])
        });
        let extensions = [push_descriptor::NAME.as_ptr()];
        let mut features = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues[..if compute_family == main_family { 1 } else { 2 }])
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device has the extension and the families, and Vulkan 1.2 has the feature.
        let raw = unsafe { instance.raw.create_device(physical, &info, None)? };
        let push = push_descriptor::Device::new(&instance.raw, &raw);
        Ok(Self { raw, push, main_family, compute_family, memory, _instance: instance })
    }

    pub(super) fn family(&self, queue: Queue) -> u32 {
        match queue {
            Queue::Main => self.main_family,
            Queue::Compute => self.compute_family,
        }
    }

    /// Memory of one of `types`, which the caller must free.
    pub(super) fn allocate(
        &self,
        size: u64,
        types: u32,
        location: Location,
    ) -> Result<vk::DeviceMemory> {
        use vk::MemoryPropertyFlags as Memory;

        let flags = match location {
            Location::Device => Memory::DEVICE_LOCAL,
            Location::Host => Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED,
        };
        let mut kinds = (0..).zip(self.memory.memory_types_as_slice());
        let Some((kind, _)) = kinds
            .find(|(index, kind)| types >> index & 1 == 1 && kind.property_flags.contains(flags))
        else {
            return Skip::because("the adapter has no cached, coherent memory");
        };
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(kind);
        // SAFETY: the device has this type.
        Ok(unsafe { self.raw.allocate_memory(&info, None) }?)
    }

    /// The device, once nothing is in use on it.
    pub(super) fn idle(&self) -> &ash::Device {
        // SAFETY: one thread uses the queues. If this fails the device is lost, and nothing is in use.
        unsafe { self.raw.device_wait_idle() }.ok();
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: everything made from the device borrows it, and so is gone.
        unsafe { self.idle().destroy_device(None) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Device,
    /// Mapped, coherent and cached.
    Host,
}

/// Buffers that share one allocation.
pub struct Block<'a> {
    device: &'a Device,
    pub buffers: Vec<vk::Buffer>,
    memory: vk::DeviceMemory,
    /// The first buffer's memory, if that is on the host.
    mapped: *mut [u32],
}

impl<'a> Block<'a> {
    pub fn new(device: &'a Device, sizes: &[u64], location: Location) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;

        let raw = &device.raw;
        let mapped = ptr::slice_from_raw_parts_mut(ptr::dangling_mut(), 0);
        let mut block =
            Self { device, buffers: Vec::new(), memory: vk::DeviceMemory::null(), mapped };
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let (mut offsets, mut end, mut types) = (Vec::new(), 0u64, u32::MAX);
        for &size in sizes {
            // SAFETY: no workload has an empty buffer, or one past the adapter's limit.
            let needs = unsafe {
                let buffer = raw.create_buffer(
                    &vk::BufferCreateInfo::default().size(size).usage(usage),
                    None,
                )?;
                block.buffers.push(buffer);
                raw.get_buffer_memory_requirements(buffer)
            };
            let offset = end.next_multiple_of(needs.alignment);
            offsets.push(offset);
            (end, types) = (offset + needs.size, types & needs.memory_type_bits);
        }

        block.memory = device.allocate(end, types, location)?;
        // SAFETY: the memory is of a type that every buffer allows, and holds each at its own alignment.
        unsafe {
            for (&buffer, offset) in block.buffers.iter().zip(offsets) {
                raw.bind_buffer_memory(buffer, block.memory, offset)?;
            }
            if location == Location::Host {
                let start =
                    raw.map_memory(block.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
                block.mapped = ptr::slice_from_raw_parts_mut(start.cast(), (sizes[0] / 4) as usize);
            }
        }
        Ok(block)
    }

    /// The mapped memory, which the GPU must be done with.
    pub fn words(&mut self) -> &mut [u32] {
        self.piece(0..self.mapped.len())
    }

    /// Words of the mapped memory that the GPU is done with. It may be using the others.
    pub fn piece(&mut self, words: Range<usize>) -> &mut [u32] {
        assert!(words.start <= words.end && words.end <= self.mapped.len());
        // SAFETY: the range is mapped for as long as `self` lives, and the trials wait before they look.
        unsafe {
            slice::from_raw_parts_mut(self.mapped.cast::<u32>().add(words.start), words.len())
        }
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        let raw = self.device.idle();
        // SAFETY: the handles are ours or null, and not in use.
        unsafe {
            self.buffers.iter().for_each(|&buffer| raw.destroy_buffer(buffer, None));
            raw.free_memory(self.memory, None);
        }
    }
}

/// An unchecked pipeline whose buffers are pushed.
pub struct Pipeline<'a> {
    device: &'a Device,
    set_layout: vk::DescriptorSetLayout,
    pub module: vk::ShaderModule,
    pub layout: vk::PipelineLayout,
    pub raw: vk::Pipeline,
}

impl<'a> Pipeline<'a> {
    pub fn new(device: &'a Device, source: &str, bindings: usize) -> Result<Self> {
        let (kind, stage) = (vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::COMPUTE);
        let mut pipeline = Self::unlinked(device, source, bindings, kind, stage)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(pipeline.module)
            .name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(pipeline.layout);
        // SAFETY: the module has this entry point, whose bindings are those of the layout.
        let created = unsafe {
            device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        pipeline.raw = created.map_err(|(_, error)| anyhow!(error))?[0];
        Ok(pipeline)
    }

    /// The module and the layout, for the caller to make `raw` of.
    pub fn unlinked(
        device: &'a Device,
        source: &str,
        bindings: usize,
        kind: vk::DescriptorType,
        stages: vk::ShaderStageFlags,
    ) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(source)?;
        let info =
            valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::empty())
                .validate(&module)?;
        let options =
            spv::Options { lang_version: (1, 3), force_loop_bounding: false, ..Default::default() };
        let code = spv::write_vec(&module, &info, &options, None)?;

        let binding = |index| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index as u32)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = (0..bindings).map(binding).collect();
        let set_layout = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR)
            .bindings(&bindings);
        let (set, module, layout, raw) = Default::default();
        let mut pipeline = Self { device, set_layout: set, module, layout, raw };
        let raw = &device.raw;
        // SAFETY: the code is naga's for a valid shader, and the layout is within every limit.
        unsafe {
            pipeline.set_layout = raw.create_descriptor_set_layout(&set_layout, None)?;
            let layout = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(slice::from_ref(&pipeline.set_layout));
            pipeline.layout = raw.create_pipeline_layout(&layout, None)?;
            pipeline.module =
                raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
        }
        Ok(pipeline)
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        let raw = self.device.idle();
        // SAFETY: the handles are ours or null, and not in use.
        unsafe {
            raw.destroy_pipeline(self.raw, None);
            raw.destroy_shader_module(self.module, None);
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}
