//! Canaries: mistakes made on purpose, which the validation layer must be heard to report.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use gpu_core::backend::{Command, CommandList, Needs};

use super::support::*;
use crate::{messages, wrapper::Hooks};

pub(super) fn register(suite: &mut Suite) {
    case!(suite: is_listening).env("VK_LAYER_VALIDATE_BEST_PRACTICES", "1");
    case!(suite: reports_a_missing_barrier).alone();
}

fn unheard(gpu: &Gpu, what: &str) -> Outcome {
    check!(!gpu.settings.require_validation, "the validation layer is required, but {what}");
    skip(format!("the validation layer is off or not installed: {what}"))
}

/// A backend on a safe API cannot be made to break a rule. But any passes on an empty dispatch, which
/// the layer advises against when it is asked for advice.
fn is_listening(gpu: &Gpu) -> Outcome {
    #[derive(Clone)]
    struct EmptyDispatches;
    impl Hooks for EmptyDispatches {
        fn list(&self, list: &mut CommandList) {
            for command in &mut list.commands {
                if let Command::Dispatch(dispatch) = command {
                    dispatch.workgroups[0] = 0;
                }
            }
        }
    }
    let device = gpu.open_wrapped(EmptyDispatches)?;
    let nothing = device.compute_pipeline(NOTHING)?;
    device.run(|encoder| encoder.dispatch_workgroups(&nothing, Binding::NONE, 1))?.wait()?;
    let heard = messages::take().iter().any(|message| message.contains("group-count-zero"));
    messages::mute();
    if heard { Ok(()) } else { unheard(gpu, "its advice was not heard") }
}

/// The message also shows that a buffer's label reaches Vulkan's tools.
fn reports_a_missing_barrier(gpu: &Gpu) -> Outcome {
    #[derive(Clone, Default)]
    struct NoBarriers {
        needed: Arc<AtomicBool>,
    }
    impl Hooks for NoBarriers {
        fn needs(&self, needs: &mut Needs) {
            self.needed.store(needs.barriers, Relaxed);
        }

        fn list(&self, list: &mut CommandList) {
            list.barriers.clear();
        }
    }
    let hooks = NoBarriers::default();
    let device = gpu.open_wrapped(hooks.clone())?;
    if !hooks.needed.load(Relaxed) {
        return skip("the backend places its own barriers");
    }
    let (adder, one) = (device.compute_pipeline(ADD)?, Binding::value(&1u32));
    let (a, b, c) =
        (device.buffer(1)?, device.buffer_for(BufferUsages::STORAGE, 1)?, device.buffer(1)?);
    device
        .run(|it| add(it, &adder, &a, &b, one).and_then(|()| add(it, &adder, &b, &c, one)))?
        .wait()?;
    match messages::take().iter().find(|message| message.contains("READ-AFTER-WRITE")) {
        Some(message) => {
            check!(message.contains("subject"), "the buffer's label is not in: {message}")
        }
        None => return unheard(gpu, "a read after a write drew no message"),
    }
    Ok(())
}
