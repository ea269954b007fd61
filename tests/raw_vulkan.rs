//! Vulkan commands of a program's own, between the library's, under the validation layer.

#[path = "common/messages.rs"]
mod messages;

use gpu_dispatch::{
    BufferDescriptor, BufferError, BufferUsages, Device, DeviceError, Error, Options, QueueKind,
    RawVulkan, Result, TextureFormat, ash::vk,
};
use messages::MESSAGES;

const INCREMENT: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(1)
fn increment(@builtin(global_invocation_id) id: vec3u) { data[id.x] += 1u; }";

fn open(backend: &str) -> Result<Device> {
    let backend = Some(backend.into());
    gpu_dispatch::open_with(&Options { backend, validation: true, ..Options::from_env()? })
}

fn main() -> Result<()> {
    for name in ["VK_LAYER_VALIDATE_SYNC", "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC"] {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(name, "1") };
    }
    log::set_logger(&MESSAGES).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let gpu = open("vulkan")?;
    for queue in [QueueKind::Main, QueueKind::Compute] {
        // A small buffer is reached in place by the host, and a large one by copies.
        for len in [4, 1 << 18] {
            commands_take_their_turn(&gpu, queue, len)?;
        }
        new_resources_are_zeroed_and_kept(&gpu, queue)?;
        depth_can_be_read_afterwards(&gpu, queue)?;
    }
    the_handles_are_those_of_the_device(&gpu)?;
    what_is_not_the_devices_to_use_is_refused(&gpu)?;
    assert_eq!(*MESSAGES.0.lock(), [""; 0]);
    the_layer_was_listening(&gpu)?;

    if cfg!(feature = "wgpu") {
        let refusal = RawVulkan::new(&open("wgpu")?).map(drop);
        assert!(matches!(refusal, Err(Error::Device(DeviceError::OtherBackend { .. }))));
    }
    Ok(())
}

fn commands_take_their_turn(gpu: &Device, queue: QueueKind, len: usize) -> Result<()> {
    let (vulkan, increment) = (RawVulkan::new(gpu)?, gpu.compute_pipeline(INCREMENT)?);
    let data = gpu.buffer::<u32>(len)?;
    let handle = vulkan.buffer(&data)?;
    let increment = || {
        let mut encoder = gpu.encoder();
        encoder.dispatch_threads(&increment, &[("data", data.binding())], 4)?;
        gpu.queue().submit(encoder.finish()?)
    };
    let copy = |from: u64, to: u64| {
        let regions = [vk::BufferCopy { src_offset: 4 * from, dst_offset: 4 * to, size: 4 }];
        // SAFETY: it copies between two words of the buffer that it names.
        unsafe {
            vulkan.submit(queue, &[data.binding()], |commands| {
                vulkan.device().cmd_copy_buffer(commands, handle, handle, &regions)
            })
        }
    };
    gpu.queue().write(&data, 0, &[10])?;
    copy(0, 1)?;
    increment()?;
    copy(1, 2)?;
    gpu.queue().write(&data, 1, &[20])?;
    increment()?;
    copy(1, 3)?;
    assert_eq!(data.slice(..4).read()?, [12, 21, 12, 21]);
    Ok(())
}

fn new_resources_are_zeroed_and_kept(gpu: &Device, queue: QueueKind) -> Result<()> {
    let vulkan = RawVulkan::new(gpu)?;
    let (source, texture) = (gpu.buffer::<u32>(2)?, gpu.texture(TextureFormat::R32Uint, [3, 1])?);
    gpu.queue().write(&source, 1, &[5])?;
    let (buffer, image) = (vulkan.buffer(&source)?, vulkan.image(&texture)?);
    let color = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let regions = [vk::BufferImageCopy::default()
        .image_subresource(color.layer_count(1))
        .image_extent(vk::Extent3D { width: 2, height: 1, depth: 1 })];
    // SAFETY: it copies two texels between the resources that it names, and keeps the layout.
    unsafe {
        vulkan.submit(queue, &[source.binding(), texture.binding()], |commands| {
            let layout = vk::ImageLayout::GENERAL;
            vulkan.device().cmd_copy_buffer_to_image(commands, buffer, image, layout, &regions)
        })
    }?;
    drop(source);
    assert_eq!(texture.read::<u32>()?, [0, 5, 0]);
    Ok(())
}

fn depth_can_be_read_afterwards(gpu: &Device, queue: QueueKind) -> Result<()> {
    let depth = gpu.texture_from(TextureFormat::Depth16Unorm, [2, 1], &[3u16, 4])?;
    // SAFETY: there are no commands.
    unsafe { RawVulkan::new(gpu)?.submit(queue, &[depth.binding()], |_| ()) }?;
    assert_eq!(depth.read::<u16>()?, [3, 4]);
    Ok(())
}

fn the_handles_are_those_of_the_device(gpu: &Device) -> Result<()> {
    let vulkan = RawVulkan::new(gpu)?;
    // SAFETY: these only ask the loader, and the instance about its own adapter.
    let (version, properties) = unsafe {
        let properties = vulkan.instance().get_physical_device_properties(vulkan.physical_device());
        (vulkan.entry().try_enumerate_instance_version(), properties)
    };
    assert!(version.unwrap() >= Some(vk::API_VERSION_1_1));
    assert_eq!(properties.device_name_as_c_str().unwrap().to_str().unwrap(), gpu.info().name);
    Ok(())
}

fn what_is_not_the_devices_to_use_is_refused(gpu: &Device) -> Result<()> {
    let (vulkan, other) = (RawVulkan::new(gpu)?, open("vulkan")?);
    // SAFETY: there are no commands.
    let submit = |binding| unsafe { vulkan.submit(QueueKind::Main, &[binding], |_| ()).map(drop) };
    let (buffer, texture) =
        (other.buffer::<u32>(1)?, other.texture(TextureFormat::R8Uint, [1, 1])?);
    let usages = BufferUsages::MAP_READ;
    let mapped = gpu.create_buffer::<u32>(&BufferDescriptor { label: "", len: 1, usages })?;
    for result in [
        vulkan.buffer(&buffer).map(drop),
        vulkan.image(&texture).map(drop),
        submit(buffer.binding()),
        submit(texture.binding()),
    ] {
        assert!(
            matches!(result, Err(Error::Device(DeviceError::WrongDevice { .. }))),
            "{result:?}"
        );
    }
    let _mapping = mapped.map_read()?;
    assert!(matches!(submit(mapped.binding()), Err(Error::Buffer(BufferError::Mapped { .. }))));
    Ok(())
}

fn the_layer_was_listening(gpu: &Device) -> Result<()> {
    let (vulkan, data) = (RawVulkan::new(gpu)?, gpu.buffer::<u32>(1)?);
    let handle = vulkan.buffer(&data)?;
    // SAFETY: the fills lack a barrier on purpose, but either order leaves the same value.
    let submission = unsafe {
        vulkan.submit(QueueKind::Main, &[data.binding()], |commands| {
            vulkan.device().cmd_fill_buffer(commands, handle, 0, 4, 1);
            vulkan.device().cmd_fill_buffer(commands, handle, 0, 4, 1);
        })
    };
    submission?.wait()?;
    let heard = MESSAGES.0.lock().iter().any(|message| message.contains("WRITE-AFTER-WRITE"));
    assert!(heard || std::env::var_os("GPU_REQUIRE_VALIDATION").is_none());
    Ok(())
}
