//! A device that is shared with a wgpu application.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use gpu_dispatch::{
    Adopted, Binding, BufferDescriptor, BufferError, BufferUsages, Capabilities, CommandError,
    DeviceError, Error, TextureError, TextureFormat, TextureUsages, TextureViewDescriptor, wgpu,
};
use parking_lot::{Mutex, MutexGuard};
use wgpu::BufferUsages as Usages;

const ADD: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> amount: u32;
@compute @workgroup_size(1)
fn add(@builtin(global_invocation_id) id: vec3u) { data[id.x] += amount; }";

const USUAL: Usages = Usages::STORAGE.union(Usages::COPY_SRC).union(Usages::COPY_DST);

/// One test at a time, since some drivers crash when devices open and close at once.
static ADAPTER: LazyLock<Mutex<wgpu::Adapter>> = LazyLock::new(|| {
    let request = wgpu::Instance::default().request_adapter(&Default::default());
    Mutex::new(pollster::block_on(request).unwrap())
});

/// An application that keeps wgpu's default error handler, which panics.
struct App {
    device: wgpu::Device,
    queue: wgpu::Queue,
    gpu: Adopted,
    adapter: MutexGuard<'static, wgpu::Adapter>,
}

fn open(adapter: &wgpu::Adapter) -> (wgpu::Device, wgpu::Queue) {
    pollster::block_on(adapter.request_device(&Default::default())).unwrap()
}

fn buffer(device: &wgpu::Device, size: u64, usage: Usages) -> wgpu::Buffer {
    let label = Some("theirs");
    device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
}

fn texture(device: &wgpu::Device, format: TextureFormat, views: &[TextureFormat]) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("theirs"),
        size: wgpu::Extent3d { width: 2, height: 1, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
        view_formats: views,
        texture_binding_view_dimension: None,
    })
}

impl App {
    fn new() -> Self {
        let adapter = ADAPTER.lock();
        let (device, queue) = open(&adapter);
        Self { gpu: Adopted::new(&device, &queue).unwrap(), device, queue, adapter }
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }
}

#[test]
fn work_runs_in_the_order_of_the_calls() -> Result<(), Error> {
    let app = App::new();
    let (gpu, add) = (&app.gpu, app.gpu.compute_pipeline(ADD)?);
    let (made_here, made_there) = (gpu.buffer::<u32>(1)?, buffer(&app.device, 4, USUAL));
    for (ours, theirs) in [
        (made_here.clone(), gpu.export_buffer(&made_here)?),
        (gpu.import_buffer(&made_there)?, made_there),
    ] {
        let log = buffer(&app.device, 16, USUAL);
        let note =
            |step: u64| app.submit(|it| it.copy_buffer_to_buffer(&theirs, 0, &log, 4 * step, 4));
        gpu.queue().write(&ours, 0, &[1])?;
        note(0);
        app.queue.write_buffer(&theirs, 0, bytemuck::bytes_of(&20u32));
        let mut encoder = gpu.encoder();
        let bindings = [("data", ours.binding()), ("amount", Binding::value(&3u32))];
        encoder.dispatch_threads(&add, &bindings, 1)?;
        gpu.queue().submit(encoder.finish()?)?;
        note(1);
        gpu.queue().write(&ours, 0, &[4])?;
        app.queue.write_buffer(&theirs, 0, bytemuck::bytes_of(&5u32));
        note(2);
        app.queue.write_buffer(&theirs, 0, bytemuck::bytes_of(&6u32));
        gpu.queue().write(&ours, 0, &[7])?;
        note(3);
        app.queue.write_buffer(&theirs, 0, bytemuck::bytes_of(&8u32));

        assert_eq!(pollster::block_on(ours.read_async())?, [8]);
        assert_eq!(gpu.import_buffer::<u32>(&log)?.read()?, [1, 23, 5, 7]);
    }
    Ok(())
}

#[test]
fn textures_pass_both_ways() -> Result<(), Error> {
    let app = App::new();
    let ours = app.gpu.texture_from(TextureFormat::Rgba8Unorm, [2, 1], &[1u32, 2])?;
    let exported = app.gpu.export_texture(&ours)?;
    let theirs = texture(&app.device, TextureFormat::Rgba8Unorm, &[TextureFormat::Rgba8UnormSrgb]);
    let imported = app.gpu.import_texture(&theirs)?;
    assert_eq!(imported.read::<u32>()?, [0, 0]);
    app.submit(|it| {
        it.copy_texture_to_texture(exported.as_image_copy(), theirs.as_image_copy(), theirs.size())
    });
    assert_eq!(imported.read::<u32>()?, [1, 2]);

    assert_eq!(imported.label(), "theirs");
    assert_eq!(imported.usages(), TextureUsages::COPY_SRC | TextureUsages::COPY_DST);
    assert_eq!(app.gpu.export_texture(&imported)?, theirs);
    let srgb =
        TextureViewDescriptor { format: Some(TextureFormat::Rgba8UnormSrgb), ..Default::default() };
    imported.create_view(&srgb)?;
    let refusal = app.gpu.import_texture(&exported)?.create_view(&srgb);
    assert!(matches!(refusal, Err(Error::Texture(TextureError::ViewFormat { .. }))));
    Ok(())
}

/// If the two handles were two objects, the check of the arguments would run before their write.
#[test]
fn a_buffer_that_crosses_twice_is_one_buffer() -> Result<(), Error> {
    let app = App::new();
    let (gpu, add) = (&app.gpu, app.gpu.compute_pipeline(ADD)?);
    let (ours, theirs) = (gpu.buffer(3)?, buffer(&app.device, 12, USUAL | Usages::INDIRECT));
    for (written, read) in [
        (ours.clone(), gpu.import_buffer::<u32>(&gpu.export_buffer(&ours)?)?),
        (gpu.import_buffer(&theirs)?, gpu.import_buffer(&theirs)?),
    ] {
        let data = gpu.buffer::<u32>(3)?;
        let mut encoder = gpu.encoder();
        let bindings = [("data", data.binding()), ("amount", Binding::value(&9u32))];
        for arguments in [[2u32, 1, 1], [u32::MAX, 1, 1]] {
            encoder.write(&written, 0, &arguments)?;
            encoder.dispatch_workgroups_indirect(&add, &bindings, &read)?;
        }
        let skipped = gpu.queue().submit(encoder.finish()?)?.wait();
        assert!(matches!(skipped, Err(Error::Command(CommandError::IndirectSkipped { .. }))));
        assert_eq!(data.read()?, [9, 9, 0]);
    }
    Ok(())
}

#[test]
fn what_cannot_be_shared_is_refused() -> Result<(), Error> {
    let app = App::new();
    let refusal =
        |size, usage| match app.gpu.import_buffer::<u64>(&buffer(&app.device, size, usage)) {
            Err(Error::Buffer(error)) => error,
            other => panic!("{other:?}"),
        };
    assert!(matches!(refusal(8, Usages::MAP_READ), BufferError::SharedMappable { .. }));
    assert!(matches!(refusal(8, Usages::MAP_WRITE), BufferError::SharedMappable { .. }));
    assert!(matches!(refusal(8, Usages::INDIRECT), BufferError::MissingUsage { .. }));
    assert!(matches!(refusal(0, USUAL), BufferError::SharedEmpty { .. }));
    assert!(matches!(refusal(6, USUAL), BufferError::UnalignedSize { .. }));
    assert!(matches!(refusal(12, USUAL), BufferError::Cast { .. }));
    let usages = BufferUsages::MAP_READ;
    let mappable = app.gpu.create_buffer::<u32>(&BufferDescriptor { label: "", len: 1, usages })?;
    let refusal = app.gpu.export_buffer(&mappable);
    assert!(matches!(refusal, Err(Error::Buffer(BufferError::SharedMappable { .. }))));

    let (device, queue) = open(&app.adapter);
    let other = Adopted::new(&device, &queue)?;
    for result in [
        Adopted::new(&app.device, &queue).map(drop),
        app.gpu.import_buffer::<u32>(&buffer(&device, 4, USUAL)).map(drop),
        app.gpu.import_texture(&texture(&device, TextureFormat::R32Uint, &[])).map(drop),
        app.gpu.export_buffer(&other.buffer::<u32>(1)?).map(drop),
        app.gpu.export_texture(&other.texture(TextureFormat::R32Uint, [1, 1])?).map(drop),
    ] {
        assert!(
            matches!(result, Err(Error::Device(DeviceError::WrongDevice { .. }))),
            "{result:?}"
        );
    }
    Ok(())
}

#[test]
fn limits_and_capabilities_are_the_applications() {
    let app = App::new();
    assert_eq!(app.gpu.capabilities() - Capabilities::PORTABLE, Capabilities::empty());
    assert_eq!(app.gpu.limits().max_immediate_size, 0);
    assert_eq!(app.gpu.limits().max_buffer_size, app.device.limits().max_buffer_size);
}

#[test]
fn each_side_keeps_its_own_errors() -> Result<(), Error> {
    let adapter = ADAPTER.lock();
    let (device, queue) = open(&adapter);
    let (errors, losses) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (error, loss) = (errors.clone(), losses.clone());
    device.on_uncaptured_error(Arc::new(move |_| _ = error.fetch_add(1, Relaxed)));
    device.set_device_lost_callback(move |_, _| _ = loss.fetch_add(1, Relaxed));
    let gpu = Adopted::new(&device, &queue)?;

    let (destroyed, data) = (gpu.buffer::<u32>(1)?, gpu.buffer_from(&[1u32])?);
    gpu.export_buffer(&destroyed)?.destroy();
    let mut long = gpu.encoder();
    (0..2000).try_for_each(|_| long.clear_buffer(&data))?;
    long.clear_buffer(&destroyed)?;
    let submitted = gpu.queue().submit(long.finish()?).map(drop);
    for result in [submitted, gpu.queue().write(&destroyed, 0, &[1]), destroyed.read().map(drop)] {
        assert!(matches!(result, Err(Error::Device(DeviceError::Backend { .. }))), "{result:?}");
    }
    assert_eq!(errors.load(Relaxed), 0);
    buffer(&device, 4, Usages::empty());
    assert_eq!(errors.load(Relaxed), 1);
    assert_eq!(data.read()?, [1]);

    gpu.queue().write(&data, 0, &[2])?;
    device.destroy();
    assert!(matches!(data.read(), Err(Error::Device(DeviceError::Lost { .. }))));
    assert!(matches!(Adopted::new(&device, &queue), Err(Error::Device(DeviceError::Lost { .. }))));
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert_eq!((errors.load(Relaxed), losses.load(Relaxed)), (1, 1));
    Ok(())
}

#[test]
fn a_mapping_outlives_the_applications_device() -> Result<(), Error> {
    let app = App::new();
    let create = |usages| {
        app.gpu.create_buffer::<u32>(&BufferDescriptor { label: "", len: 1 << 20, usages })
    };
    let upload = create(BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?;
    let readback = create(BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
    upload.slice(1..3).map_write()?.fill(7);
    let mut encoder = app.gpu.encoder();
    encoder.copy_buffer(&upload, &readback)?;
    app.gpu.queue().submit(encoder.finish()?)?;

    let (read, mut written) = (readback.map_read()?, upload.map_write()?);
    app.device.destroy();
    app.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    written.fill(9);
    assert_eq!(read[..4], [0, 7, 7, 0]);
    Ok(())
}
