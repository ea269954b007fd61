//! Adds this library to a wgpu application. The application draws a picture, the library counts its
//! brightness levels, and the application reads the counts. Nothing is copied between the two.

use gpu_dispatch::{Adopted, wgpu};

const SIZE: u32 = 256;

fn main() -> anyhow::Result<()> {
    // What the application has already.
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let picture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });

    // The library's part, set up once.
    let gpu = Adopted::new(&device, &queue)?;
    let histogram = gpu.compute_pipeline(include_str!("histogram.wgsl"))?;
    let (image, counts) = (gpu.import_texture(&picture)?, gpu.buffer::<u32>(256)?);
    let exported = gpu.export_buffer(&counts)?;

    for level in [51u8, 204] {
        draw(&device, &queue, &picture, level);

        let mut encoder = gpu.encoder();
        encoder.clear_buffer(&counts)?;
        let bindings = [("image", image.binding()), ("counts", counts.binding())];
        encoder.dispatch_threads(&histogram, &bindings, [SIZE, SIZE])?;
        gpu.queue().submit(encoder.finish()?)?;

        let count = read(&device, &queue, &exported)?[usize::from(level)];
        println!("{count} texels have level {level}");
        anyhow::ensure!(count == SIZE * SIZE, "that is not all of them");
    }
    Ok(())
}

/// Fills the picture with grey, through wgpu alone.
fn draw(device: &wgpu::Device, queue: &wgpu::Queue, picture: &wgpu::Texture, level: u8) {
    let grey = f64::from(level) / 255.0;
    let color = wgpu::Color { r: grey, g: grey, b: grey, a: 1.0 };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &picture.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(color), store: wgpu::StoreOp::Store },
        })],
        ..Default::default()
    });
    queue.submit([encoder.finish()]);
}

/// Reads a buffer, through wgpu alone.
fn read(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
) -> anyhow::Result<Vec<u32>> {
    let readback = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: buffer.size(),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &readback, 0, None);
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., |_| ());
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::pod_collect_to_vec(&readback.get_mapped_range(..)?))
}
