//! Host types against the shader's.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: cast_shares_the_memory, struct_holding_a_vec3);
    rules!(suite, BindingError: type_mismatch);
}

const RECORDS: &str = "struct Record { position: vec3u, a: u32, b: u32 }";

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Padded([u32; 5], [u32; 3]);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Packed([u32; 5]);

fn cast_shares_the_memory(gpu: &Gpu) -> Outcome {
    let floats = gpu.buffer_from(&[1.0f32, -2.0])?;
    let (bits, pipeline) = (floats.cast::<u32>()?, gpu.pipeline(INCREMENT)?);
    gpu.run(|encoder| increment(encoder, &pipeline, &bits))?;
    holds(&floats, &[1.0f32.next_up(), (-2.0f32).next_down()])
}

fn struct_holding_a_vec3(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(&single(
        &format!("{RECORDS} @group(0) @binding(1) var<storage> records: array<Record>;"),
        "let last = records[arrayLength(&records) - 1u];
         out[0] = arrayLength(&records); out[1] = last.position.x; out[2] = last.a; out[3] = last.b;",
    ))?;
    let words: Vec<u32> = (0..16 * 8).collect();
    let records = gpu.buffer_from::<Padded>(bytemuck::cast_slice(&words))?;
    let bytes = records.cast::<u8>()?;
    let run = |binding| output_of(gpu, &pipeline, &[("records", binding)], 4);
    same_elements(&run(records.binding())?, &[16, 120, 123, 124])?;
    same_elements(&run(bytes.slice(..16 * 20).binding())?, &[10, 72, 75, 76])
}

fn type_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bytes = gpu.buffer::<u8>(960)?;
    let (floats, doubles, signed) =
        (bytes.cast::<f32>()?, bytes.cast::<f64>()?, bytes.cast::<i32>()?);
    let (triples, quads) = (bytes.cast::<[f32; 3]>()?, bytes.cast::<[f32; 4]>()?);
    let (padded, packed) = (bytes.cast::<Padded>()?, bytes.cast::<Packed>()?);
    let table = [
        (
            "f32",
            vec![floats.binding(), triples.binding()],
            vec![doubles.binding(), signed.binding()],
        ),
        ("atomic<i32>", vec![signed.binding()], vec![floats.binding()]),
        ("vec4f", vec![floats.binding(), quads.binding()], vec![packed.binding()]),
        ("vec3f", vec![], vec![floats.binding(), triples.binding()]),
        ("mat3x3f", vec![], vec![floats.binding()]),
        ("Record", vec![padded.binding()], vec![packed.binding()]),
    ];
    for (element, mut good, bad) in table {
        good.push(bytes.binding());
        let declaration = format!(
            "{RECORDS} @group(0) @binding(1) var<storage, read_write> data: array<{element}>;"
        );
        let pipeline =
            gpu.compute_pipeline(&single(&declaration, "out[0] = arrayLength(&data);"))?;
        gpu.step(element, || {
            let given = |data| output_of(gpu, &pipeline, &[("data", data)], 1);
            let error = rule.divides(good.clone(), bad.clone(), given)?;
            says(
                &error,
                &["'data'", if element == "Record" { "at byte 16, b: u32" } else { "bytes" }],
            )?;
            let out = gpu.buffer::<u32>(1)?;
            rule.divides(good, bad, |data| {
                let group = group_for(gpu, &pipeline, &[(0, out.binding()), (1, data)])?;
                gpu.run(|encoder| pass_of(encoder, &pipeline, &group, &[]))
            })
        })?;
    }
    let (adder, src, dst) = (gpu.pipeline(ADD)?, gpu.buffer(1)?, gpu.buffer(1)?);
    rule.refuses(add(&mut gpu.encoder(), &adder, &src, &dst, Binding::value(&1.0f32))).map(drop)
}
