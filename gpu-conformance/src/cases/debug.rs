//! Labels, debug groups and markers.

use std::sync::Arc;

use gpu_core::backend::{BufferObject, Command, CommandList};
use parking_lot::Mutex;

use super::support::*;
use crate::wrapper::Hooks;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: names_reach_the_backend, any_text_is_a_label, group_spans_a_long_list);
    rules!(suite, CommandError: no_debug_group, open_debug_groups);
}

/// Gives `label` to every kind of object, group and marker, and checks that the work still runs.
fn labelled(device: &Device, label: &str) -> Outcome {
    let data = device.create_buffer_init(label, BufferUsages::default(), &[1u32])?;
    let group_layout = device.create_bind_group_layout(label, &[entry(0, Storage)])?;
    let bind_group_layouts = &[Some(&group_layout)];
    let layout = device.create_pipeline_layout(&PipelineLayoutDescriptor {
        label,
        bind_group_layouts,
        immediate_size: 0,
    })?;
    let module = device.create_shader_module(label, INCREMENT)?;
    let descriptor = ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        ..ComputePipelineDescriptor::new(&module)
    };
    let mut encoder = device.encoder().with_label(label);
    encoder.push_debug_group(label)?;
    let mut pass = encoder.begin_compute_pass(label)?;
    pass.set_pipeline(&device.create_compute_pipeline(&descriptor)?)?;
    pass.set_bind_group(
        0,
        &device.create_bind_group(label, &group_layout, &[(0, data.binding())])?,
        &[],
    )?;
    pass.dispatch_workgroups(1)?;
    pass.push_debug_group(label)?;
    pass.insert_debug_marker(label)?;
    pass.dispatch_workgroups(1)?;
    pass.pop_debug_group()?;
    pass.end()?;
    encoder.insert_debug_marker(label)?;
    encoder.pop_debug_group()?;
    device.queue().submit(encoder.finish()?)?;
    same(data.label(), label)?;
    holds(&data, &[3])
}

fn any_text_is_a_label(gpu: &Gpu) -> Outcome {
    let long = "é".repeat(50_000);
    ["", "\0", "a\0b", "%s %n \"{}\"\n\u{1f600}", &long]
        .into_iter()
        .try_for_each(|label| labelled(gpu, label))
}

fn names_reach_the_backend(gpu: &Gpu) -> Outcome {
    #[derive(Clone, Default)]
    struct Names(Arc<Mutex<Vec<&'static str>>>);
    impl Names {
        fn note(&self, kind: &'static str, label: &str) {
            self.0.lock().extend((label == "mine").then_some(kind));
        }
    }
    impl Hooks for Names {
        fn created(&self, buffer: &BufferObject) {
            self.note("buffer", buffer.label.as_str());
        }

        fn list(&self, list: &mut CommandList) {
            self.note("list", list.label.as_str());
            list.compute_pipelines.iter().for_each(|it| self.note("pipeline", it.label.as_str()));
            for command in &list.commands {
                match *command {
                    Command::PushDebugGroup(text) => self.note("push", list.text(text)),
                    Command::DebugMarker(text) => self.note("marker", list.text(text)),
                    Command::PopDebugGroup => self.note("pop", "mine"),
                    _ => {}
                }
            }
        }
    }
    let names = Names::default();
    labelled(&gpu.open_wrapped(names.clone())?, "mine")?;
    let expected = "buffer list pipeline push push push marker pop pop marker pop";
    same(&*names.0.lock().join(" "), expected)
}

/// A backend that sends a list in parts must keep the group balanced.
fn group_spans_a_long_list(gpu: &Gpu) -> Outcome {
    let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(1)?);
    gpu.run(|encoder| {
        encoder.push_debug_group("outer")?;
        for _ in 0..700 {
            encoder.push_debug_group("inner")?;
            increment(encoder, &pipeline, &data)?;
            encoder.pop_debug_group()?;
        }
        encoder.pop_debug_group()
    })?;
    holds(&data, &[700])
}

/// A pass can close neither the encoder's groups nor the one for its own label.
fn no_debug_group(gpu: &Gpu, rule: &Rule) -> Outcome {
    let mut encoder = gpu.encoder().with_label("subject");
    says(&rule.refuses(encoder.pop_debug_group())?, &["'subject'"])?;
    encoder.push_debug_group("outer")?;
    let mut pass = encoder.begin_compute_pass("pass")?;
    rule.refuses(pass.pop_debug_group())?;
    pass.push_debug_group("inner")?;
    rule.accepts(pass.pop_debug_group())?;
    pass.end()?;
    rule.accepts(encoder.pop_debug_group())?;
    rule.refuses(encoder.pop_debug_group())?;
    Ok(gpu.queue().submit(encoder.finish()?)?.wait()?)
}

fn open_debug_groups(gpu: &Gpu, rule: &Rule) -> Outcome {
    let pops = |count| {
        gpu.run(|encoder| {
            (0..2).try_for_each(|_| encoder.push_debug_group("group"))?;
            (0..count).try_for_each(|_| encoder.pop_debug_group())
        })
    };
    says(&rule.divides([2], [0, 1], pops)?, &["2 debug groups"])?;
    rule.refuses(
        gpu.run(|encoder| encoder.begin_compute_pass("dropped")?.push_debug_group("open")),
    )?;

    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass("ended")?;
    pass.push_debug_group("open")?;
    rule.refuses(pass.end())?;
    Ok(gpu.queue().submit(rule.accepts(encoder.finish())?)?.wait()?)
}
