//! SPIR-V, as glslang makes it of the sources beside this file: see the script `compile`.

use GuardKind::*;
use gpu_core::backend;

use crate::{
    cases::support::*,
    messages,
    wrapper::{Call, Hooks},
};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: glsl_loops_need_no_guard, hlsl, is_guarded, is_folded, is_checked_against_bindings);
    cases!(suite: barrier_that_orders_no_memory);
    cases!(suite: draws, stripped_and_big_endian, refusals, limits, every_word_changed);
}

const LOOPS: &[u8] = include_bytes!("loops.spv");
const STRIPPED: &[u8] = include_bytes!("stripped.spv");
const REDUCE: &[u8] = include_bytes!("reduce.spv");
const UNSAFE: &[u8] = include_bytes!("unsafe.spv");
const IDS: &[u8] = include_bytes!("ids.spv");

fn pipeline(device: &Device, spirv: &[u8], overrides: &[(&str, f64)]) -> Result<ComputePipeline> {
    let module = device.create_shader_module_spirv("source", spirv)?;
    let descriptor = ComputePipelineDescriptor::new(&module);
    device.create_compute_pipeline(&ComputePipelineDescriptor { overrides, ..descriptor })
}

fn words(spirv: &[u8]) -> Vec<u32> {
    spirv.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// What `loops.comp` makes of 1, 2, 3 and 4: the rest of the source, the squares but 9, the steps,
/// 100 for each value below 3, and the counts.
const SUMS: [u32; 4] = {
    let fixed = 131 + 15 + 200 + 3;
    [10 + fixed, 9 + fixed, 7 + fixed, 4 + fixed]
};

fn glsl_loops_need_no_guard(gpu: &Gpu) -> Outcome {
    let loops = pipeline(gpu, LOOPS, &[("7", 2.0)])?;
    same(loops.guards(), &[])?;
    same(loops.workgroup_size(), [4, 1, 1])?;
    let (source, sums) = (gpu.buffer_from(&[1u32, 2, 3, 4])?, gpu.buffer::<u32>(4)?);
    let count = Binding::value(&4u32);
    let bindings = [("Source", source.binding()), ("sums", sums.binding()), ("parameters", count)];
    gpu.run(|encoder| encoder.dispatch_threads(&loops, &bindings, 4))?;
    holds(&sums, &SUMS.map(|sum| 2 * sum))
}

fn hlsl(gpu: &Gpu) -> Outcome {
    reduces(gpu, REDUCE)
}

fn barrier_that_orders_no_memory(gpu: &Gpu) -> Outcome {
    const ORDERS_WORKGROUP_MEMORY: u32 = 264;
    let mut spirv = words(REDUCE);
    let semantics = spirv.iter_mut().find(|word| **word == ORDERS_WORKGROUP_MEMORY);
    *semantics.expect("both barriers use that constant") = 0;
    reduces(gpu, bytemuck::cast_slice(&spirv))
}

fn reduces(gpu: &Gpu, spirv: &[u8]) -> Outcome {
    let reduce = pipeline(gpu, spirv, &[])?;
    check!(reduce.guards().iter().all(|it| it.kind == IndexClamp), "{:#?}", reduce.guards());
    let (source, total) = (gpu.buffer_from(&Vec::from_iter(0..256u32))?, gpu.buffer::<u32>(1)?);
    let weight = Binding::value(&3u32);
    let bindings = [("source", source.binding()), ("total", total.binding()), ("Weight", weight)];
    gpu.run(|encoder| encoder.dispatch_threads(&reduce, &bindings, 256))?;
    holds(&total, &[3 * 255 * 128])
}

/// Clip space is WebGPU's, with y up, and an HLSL matrix lies in memory column by column.
fn draws(gpu: &Gpu) -> Outcome {
    let corners = gpu.create_shader_module_spirv("", include_bytes!("corners.spv"))?;
    let sample = gpu.create_shader_module_spirv("", include_bytes!("sample.spv"))?;
    let targets = [Some(TextureFormat::R8Unorm.into())];
    let pipeline = gpu.create_render_pipeline(&RenderPipelineDescriptor {
        fragment: Some(FragmentState::new(&sample, &targets)),
        ..RenderPipelineDescriptor::new(&corners, &[], &targets)
    })?;
    let image = gpu.texture_from(TextureFormat::R8Unorm, [1, 1], &[77u8])?;
    let (nearest, target) =
        (gpu.sampler(FilterMode::Nearest)?, gpu.texture(image.format(), [1, 2])?);
    let up: [[f32; 4]; 4] = [[1., 0., 0., 0.], [0., 1., 0., 0.], [0.; 4], [0., 1., 0., 1.]];
    gpu.run(|encoder| {
        let mut pass = encoder.render_to(target.view(), Color::BLACK)?;
        pass.set_pipeline(&pipeline)?;
        pass.set_bindings(&[
            ("Camera", Binding::value(&up)),
            ("image", image.binding()),
            ("nearest", nearest.binding()),
        ])?;
        pass.draw(0..3, 0..1)
    })?;
    same_elements(&target.read::<u8>()?, &[77, 0])
}

fn is_guarded(gpu: &Gpu) -> Outcome {
    let guarded = pipeline(gpu, UNSAFE, &[])?;
    let guards: Vec<_> = guarded.guards().iter().map(|it| (it.kind, it.line)).collect();
    same_elements(&guards, &[(IndexClamp, 51), (ShiftMask, 57), (LoopCounter, 65)])?;
    let data = gpu.buffer_from(&[1u32 << 30, 33, 9])?;
    gpu.run(|encoder| encoder.dispatch_threads(&guarded, &[("Data", data.binding())], 1))?;
    holds(&data, &[13, 2, 0])
}

fn is_folded(gpu: &Gpu) -> Outcome {
    let ids = pipeline(gpu, IDS, &[])?;
    let len = gpu.limits().max_compute_workgroups_per_dimension + 2;
    let groups = gpu.buffer::<u32>(len as usize)?;
    let count = gpu.texture(TextureFormat::R32Uint, [1, 1])?;
    let bindings = [("Groups", groups.binding()), ("count", count.binding())];
    gpu.run(|encoder| encoder.dispatch_threads(&ids, &bindings, len))?;
    holds(&groups, &Vec::from_iter(1..=len))?;
    same_elements(&count.read::<u32>()?, &[len])
}

fn is_checked_against_bindings(gpu: &Gpu) -> Outcome {
    let (floats, words) = (gpu.buffer::<f32>(4)?, gpu.buffer::<u32>(4)?);
    let (loops, count) = (pipeline(gpu, LOOPS, &[])?, Binding::value(&4u32));
    let dispatch = |source| {
        let bindings = [("Source", source), ("sums", words.binding()), ("parameters", count)];
        gpu.encoder().dispatch_threads(&loops, &bindings, 4)
    };
    says(&refused!(dispatch(floats.binding()), Error::Binding(_)), &["array<u32>", "f32"])?;
    says(&refused!(dispatch(words.binding()), Error::Binding(_)), &["overlap"])
}

/// Without names, immediates can be set only in a pass.
fn stripped_and_big_endian(gpu: &Gpu) -> Outcome {
    let big_endian: Vec<u8> = words(STRIPPED).into_iter().flat_map(u32::to_be_bytes).collect();
    for spirv in [STRIPPED, &big_endian] {
        let loops = pipeline(gpu, spirv, &[])?;
        let (source, sums) = (gpu.buffer_from(&[1u32, 2, 3, 4])?, gpu.buffer::<u32>(4)?);
        let entries = [(0, source.binding()), (1, sums.binding())];
        let group = gpu.create_bind_group("", &loops.get_bind_group_layout(0)?, &entries)?;
        gpu.run(|encoder| {
            let mut pass = encoder.begin_compute_pass("")?;
            pass.set_pipeline(&loops)?;
            pass.set_bind_group(0, &group, &[])?;
            pass.set_immediates(0, &[4u32])?;
            pass.dispatch_threads(4)
        })?;
        holds(&sums, &SUMS)?;
    }
    Ok(())
}

fn refusals(gpu: &Gpu) -> Outcome {
    for (spirv, part) in [
        (&[][..], "header"),
        (INCREMENT.as_bytes(), "header"),
        (&UNSAFE[..UNSAFE.len() - 1], "whole number"),
        (&UNSAFE[..24], "instruction 1 is cut short"),
        (include_bytes!("misread0.spv"), "local_size_x_id"),
        (include_bytes!("misread1.spv"), "padded columns"),
        (include_bytes!("misread2.spv"), "array of buffers"),
        (include_bytes!("misread3.spv"), "row-major"),
        (include_bytes!("misread4.spv"), "row-major"),
        (include_bytes!("misread5.spv"), "subgroup barrier"),
    ] {
        let error = refused!(pipeline(gpu, spirv, &[]), Error::Shader(ShaderError::Parse { .. }));
        says(&error, &["'source'", part])?;
    }
    for len in (0..UNSAFE.len()).step_by(4) {
        refused!(pipeline(gpu, &UNSAFE[..len], &[]), Error::Shader(_) | Error::Pipeline(_));
    }
    Ok(())
}

fn limits(gpu: &Gpu) -> Outcome {
    let instruction =
        |op: u32, operands: &[u32]| [&[(operands.len() as u32 + 1) << 16 | op], operands].concat();
    let over_limit = |instructions: &[Vec<u32>], part| {
        let spirv = [words(&UNSAFE[..20]), instructions.concat()].concat();
        let module = gpu.create_shader_module_spirv("", bytemuck::cast_slice(&spirv));
        says(&refused!(module, Error::Shader(ShaderError::OverLimit { .. })), &[part])
    };
    let (uint, void) = (instruction(21, &[1, 32, 0]), instruction(19, &[9]));
    let (huge, array) = (instruction(43, &[1, 2, 1 << 29]), instruction(28, &[3, 1, 2]));
    over_limit(&[uint.clone(), huge, array, instruction(82, &[3, 5, 2, 4, 0])], "composites")?;
    over_limit(&[vec![0; MIB]], "bytes")?;
    over_limit(&[void.repeat(70_000)], "declarations")?;

    // `if true {` so many times over.
    let nested = |depth: u32| {
        let start = [void.clone(), instruction(20, &[2]), instruction(41, &[2, 3])].concat();
        let function = [instruction(33, &[4, 9]), instruction(54, &[9, 5, 0, 4])].concat();
        let (header, merge) = (|level| 10 + 2 * level, |level| 11 + 2 * level);
        let label = |id| instruction(248, &[id]);
        let opening = (0..depth).flat_map(|level| {
            let branch = instruction(250, &[3, header(level + 1), merge(level)]);
            [label(header(level)), instruction(247, &[merge(level), 0]), branch].concat()
        });
        let closing = (0..depth)
            .rev()
            .flat_map(|level| [instruction(249, &[merge(level)]), label(merge(level))].concat());
        let end = [instruction(253, &[]), instruction(56, &[])].concat();
        [start, function, opening.collect(), label(header(depth)), closing.collect(), end]
    };
    over_limit(&nested(16_384), "levels of control flow")?;
    over_limit(&nested(16_385), "selections and loops")
}

/// Each mutant is an error, or passes through all that the front end does to a shader.
fn every_word_changed(gpu: &Gpu) -> Outcome {
    #[derive(Clone)]
    struct NoDriver;
    impl Hooks for NoDriver {
        fn before(&self, call: Call) -> backend::Result<()> {
            if call == Call::CreateComputePipeline { Err(DeviceError::OutOfMemory) } else { Ok(()) }
        }
    }
    let (device, mut lowered) = (gpu.open_wrapped(NoDriver)?, 0);
    for original in [UNSAFE, IDS, REDUCE].map(words) {
        for (index, &word) in original.iter().enumerate() {
            let (longer, shorter) = (word.wrapping_add(1 << 16), word.wrapping_sub(1 << 16));
            for changed in
                [0, word.wrapping_add(1), word.wrapping_sub(1), longer, shorter, u32::MAX]
            {
                let mut mutant = original.clone();
                mutant[index] = changed;
                gpu.step(format_args!("word {index} as {changed:#x}"), || {
                    let module =
                        device.create_shader_module_spirv("", bytemuck::cast_slice(&mutant));
                    // The panic hook also hears what is caught inside naga's parser.
                    messages::take();
                    if let Ok(module) = module {
                        let descriptor = ComputePipelineDescriptor::new(&module);
                        let result = device.create_compute_pipeline(&descriptor).map(drop);
                        lowered += usize::from(result == Err(DeviceError::OutOfMemory.into()));
                    }
                    Ok(())
                })?;
            }
        }
    }
    check!(lowered > 100, "only {lowered} mutants got as far as the backend");
    Ok(())
}
