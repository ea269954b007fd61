//! Mistakes that a backend could make, each with the case that must catch it.

use gpu_conformance::wrapper::{Call, Hooks};
use gpu_core::backend::{
    Bound, BoundResource, BufferRange, ColorAttachment, Command, CommandList, Needs, Raster,
    Result, Shader, Span, Stages,
};

#[derive(Clone, Copy)]
pub enum Fault {
    Nothing,
    Needs(fn(&mut Needs)),
    Shader(fn(&mut Shader)),
    List(fn(&mut CommandList)),
    EachCommand(fn(&mut Command)),
    EachRaster(fn(&mut Raster)),
    EachAttachment(fn(&mut ColorAttachment)),
    TimestampPeriod(f32),
    AtSubmit(fn()),
    // These two are on a device that runs late, where they can do no harm.
    Submission(fn(&mut Vec<CommandList>, &mut u64)),
    Completed(fn(&mut u64)),
}

impl Hooks for Fault {
    fn before(&self, call: Call) -> Result<()> {
        if let (Self::AtSubmit(misbehave), Call::Submit) = (self, call) {
            misbehave();
        }
        Ok(())
    }

    fn needs(&self, needs: &mut Needs) {
        if let Self::Needs(edit) = self {
            edit(needs);
        }
    }

    fn timestamp_period(&self, period: &mut f32) {
        if let Self::TimestampPeriod(factor) = self {
            *period *= factor;
        }
    }

    fn shader(&self, shader: &mut Shader) {
        if let Self::Shader(edit) = self {
            edit(shader);
        }
    }

    fn list(&self, list: &mut CommandList) {
        match self {
            Self::List(edit) => edit(list),
            Self::EachCommand(edit) => list.commands.iter_mut().for_each(edit),
            Self::EachRaster(edit) => list.rasters.iter_mut().for_each(edit),
            Self::EachAttachment(edit) => {
                list.color_attachments.iter_mut().flatten().for_each(edit)
            }
            _ => {}
        }
    }

    fn submission(&self, lists: &mut Vec<CommandList>, after: &mut u64) {
        if let Self::Submission(edit) = self {
            edit(lists, after);
        }
    }

    fn completed(&self, value: &mut u64) {
        if let Self::Completed(edit) = self {
            edit(value);
        }
    }

    fn runs_late(&self) -> bool {
        matches!(self, Self::Submission(_) | Self::Completed(_))
    }
}

pub struct Planted {
    pub name: &'static str,
    pub case: &'static str,
    /// Part of the failure's description, or several with `|` between them where drivers differ.
    pub symptom: &'static str,
    pub fault: Fault,
}

pub const WRONG_VALUES: &str = "elements differ";
/// Software drivers compute the right values regardless, so these need the validation layer.
pub const HAZARD: &str = "SYNC-HAZARD";

pub const PLANTED: &[Planted] = &[
    Planted {
        name: "barriers_dropped",
        case: "hazard/buffer/store/load",
        symptom: HAZARD,
        fault: Fault::List(|list| list.barriers.clear()),
    },
    Planted {
        name: "barriers_ignore_transfers",
        case: "hazard/buffer/copy_to/copy_from",
        symptom: HAZARD,
        fault: Fault::List(|list| {
            list.barriers.iter_mut().for_each(|it| it.from = Stages::COMPUTE)
        }),
    },
    Planted {
        name: "barriers_ignore_indirect_arguments",
        case: "indirect/arguments_from_a_shader",
        symptom: HAZARD,
        fault: Fault::List(|list| list.barriers.iter_mut().for_each(|it| it.to = Stages::COMPUTE)),
    },
    Planted {
        name: "memory_not_zeroed",
        case: "buffer/create/zeroed_for_a_read",
        symptom: WRONG_VALUES,
        fault: Fault::Needs(|needs| needs.zeroing = false),
    },
    Planted {
        name: "copy_short_by_four_bytes",
        case: "buffer/copy/exactly_its_range",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::CopyBuffer {
                source: source @ BufferRange { size: 8.., .. },
                destination,
            } = command
            {
                (source.size, destination.size) = (source.size - 4, source.size - 4);
            }
        }),
    },
    Planted {
        name: "copy_source_offset_ignored",
        case: "buffer/copy/exactly_its_range",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::CopyBuffer { source, .. } = command {
                source.offset = 0;
            }
        }),
    },
    Planted {
        name: "long_clear_shifted_down",
        case: "buffer/copy/clear_exactly_its_range",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::ClearBuffer(range @ BufferRange { size: 4097.., .. }) = command {
                range.offset &= !15;
            }
        }),
    },
    Planted {
        name: "indirect_offset_ignored",
        case: "indirect/arguments_change_between_dispatches",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::DispatchIndirect(dispatch) = command {
                dispatch.arguments.offset = 0;
            }
        }),
    },
    Planted {
        name: "axes_swapped",
        case: "dispatch/workgroups_on_each_axis",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::Dispatch(dispatch) = command {
                dispatch.workgroups.swap(1, 2);
            }
        }),
    },
    Planted {
        name: "workgroup_depth_ignored",
        case: "dispatch/builtins",
        symptom: WRONG_VALUES,
        fault: Fault::Shader(|shader| shader.module.entry_points[0].workgroup_size[2] = 1),
    },
    Planted {
        name: "binding_offset_ignored",
        case: "binding/given/ranges",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| bound_ranges(&mut list.bindings).for_each(|it| it.offset = 0)),
    },
    Planted {
        name: "binding_runs_to_the_end",
        case: "binding/group/dynamic_offset_keeps_the_length",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| {
            for range in bound_ranges(&mut list.bindings) {
                range.size = list.buffers[range.buffer as usize].size - range.offset;
            }
        }),
    },
    Planted {
        name: "bindings_go_stale",
        case: "binding/group/rebinding_between_dispatches",
        symptom: "expected [17, 2, 8, 4]",
        fault: Fault::List(|list| goes_stale(list, |bound| &mut bound.bindings)),
    },
    Planted {
        name: "immediates_go_stale",
        case: "binding/immediates/change_between_dispatches",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| goes_stale(list, |bound| &mut bound.immediates)),
    },
    Planted {
        name: "long_list_cut_short",
        case: "dispatch/chain_on_the_encoder",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| {
            list.commands.truncate(1024);
            list.barriers.retain(|barrier| barrier.before < 1024);
        }),
    },
    Planted {
        name: "lists_run_backwards",
        case: "queue/runs_in_order_of_submission",
        symptom: WRONG_VALUES,
        fault: Fault::Submission(|lists, _| lists.reverse()),
    },
    Planted {
        name: "repeated_list_runs_once",
        case: "replay/while_in_flight",
        symptom: WRONG_VALUES,
        fault: Fault::Submission(|lists, _| lists.dedup_by_key(|list| list.commands.len())),
    },
    Planted {
        name: "other_queue_not_awaited",
        case: "hazard/buffer/store/load",
        symptom: "ComputeThenMain",
        fault: Fault::Submission(|_, after| *after = 0),
    },
    Planted {
        name: "other_queue_not_awaited_at_random",
        case: "random/programs/0",
        symptom: "the smallest input found",
        fault: Fault::Submission(|_, after| *after = 0),
    },
    Planted {
        name: "done_too_early",
        case: "dispatch/chain_in_one_pass",
        symptom: WRONG_VALUES,
        fault: Fault::Completed(|value| *value += 1),
    },
    Planted {
        name: "memory_leaked",
        case: "load/soak",
        symptom: "host memory grew",
        fault: Fault::AtSubmit(|| _ = std::hint::black_box(vec![1u8; 64 << 10]).leak()),
    },
    Planted {
        name: "warning_logged",
        case: "queue/empty_submissions",
        symptom: "something is amiss",
        fault: Fault::AtSubmit(|| log::warn!("something is amiss")),
    },
    Planted {
        name: "panics",
        case: "queue/empty_submissions",
        symptom: "not today",
        fault: Fault::AtSubmit(|| panic!("not today")),
    },
    Planted {
        name: "crashes",
        case: "queue/empty_submissions",
        symptom: "crashed",
        fault: Fault::AtSubmit(|| std::process::abort()),
    },
    Planted {
        name: "hangs",
        case: "queue/empty_submissions",
        symptom: "hung",
        fault: Fault::AtSubmit(|| std::thread::sleep(std::time::Duration::from_secs(600))),
    },
];

fn bound_ranges(bindings: &mut [BoundResource]) -> impl Iterator<Item = &mut BufferRange> {
    bindings.iter_mut().filter_map(|binding| match binding {
        BoundResource::Buffer(range) => Some(range),
        _ => None,
    })
}

/// Gives each direct dispatch what the first one with its pipeline had.
fn goes_stale<T>(list: &mut CommandList, field: fn(&mut Bound) -> &mut Span<T>) {
    let mut first = std::collections::HashMap::new();
    for command in &mut list.commands {
        if let Command::Dispatch(dispatch) = command {
            *field(&mut dispatch.bound) =
                *first.entry(dispatch.bound.pipeline).or_insert(*field(&mut dispatch.bound));
        }
    }
}
