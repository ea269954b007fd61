//! The memory report.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: counts_by_label, counts_until_the_work_is_done);
}

fn rows(device: &Device) -> Vec<(MemoryKind, String, usize, u64)> {
    let uses = device.memory_report().uses.into_iter();
    let users = uses.filter(|it| it.kind != MemoryKind::Internal);
    users.map(|it| (it.kind, it.label, it.count, it.bytes)).collect()
}

fn counts_by_label(gpu: &Gpu) -> Outcome {
    let device = gpu.open()?;
    let buffer = |label, len| {
        device.create_buffer::<u32>(&BufferDescriptor { label, len, ..Default::default() })
    };
    let (first, _second, _third) = (buffer("a\nb", 100)?, buffer("a\nb", 50)?, buffer("", 1000)?);
    let texture = device.create_texture(&TextureDescriptor {
        label: "a\nb",
        mip_level_count: 3,
        ..TextureDescriptor::new(TextureFormat::Rgba8Unorm, [4, 4])
    })?;
    let table = "         bytes    count  kind      label
          4000        1  buffer    (unlabelled)
           600        2  buffer    a\\nb
            84        1  texture   a\\nb
          4684        4  total";
    same(device.memory_report().to_string(), table.into())?;

    drop((first, texture));
    let left = [("", 4000), ("a\nb", 200)];
    same_elements(&rows(&device), &left.map(|it| (MemoryKind::Buffer, it.0.into(), 1, it.1)))
}

fn counts_until_the_work_is_done(gpu: &Gpu) -> Outcome {
    let device = gpu.open_wrapped(crate::wrapper::Late)?;
    let data = device.create_buffer_init("data", BufferUsages::default(), &pattern(MIB / 4, 1))?;
    let submission = device.run(|encoder| encoder.clear_buffer(&data))?;
    drop(data);
    same_elements(&rows(&device), &[(MemoryKind::Buffer, "data".into(), 1, MIB as u64)])?;
    submission.wait()?;
    same_elements(&rows(&device), &[])?;
    let staging = device.memory_report().total_bytes();
    check!(staging >= MIB as u64, "only {staging} bytes of staging memory are counted");
    Ok(())
}
