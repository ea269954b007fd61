//! Every pair of accesses to a resource of which one writes, across every boundary, on equal,
//! overlapping and disjoint parts of it.

mod buffer;
mod depth;
mod texture;

use strum::VariantArray;

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    product::<buffer::Kind>(suite, "buffer");
    product::<depth::Kind>(suite, "depth");
    product::<texture::Kind>(suite, "texture");
}

/// What makes an access, which decides the boundaries that it can meet.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Dispatch,
    Transfer,
    /// A render pass, or anything else that only the main queue takes.
    Graphics,
    Host,
}

/// The ways to access one kind of resource.
trait Kinds: Copy + Send + Sync + VariantArray + Into<&'static str> {
    /// Where the second access can lie. The first always has place 0.
    const PLACES: &[&str];

    fn writes(self) -> bool;

    fn unit(self) -> Unit;

    /// Makes both accesses to a new resource, each in its place, and compares with a model.
    fn across(gpu: &Gpu, boundary: Boundary, accesses: [(Self, usize); 2]) -> Outcome;
}

/// One access, on the GPU and in the model.
trait Access {
    type Model: ?Sized;

    fn unit(&self) -> Unit;

    fn record(&self, encoder: &mut Encoder) -> Result<()>;

    /// For [`Unit::Dispatch`], the same in a pass and with a bind group.
    fn dispatch(&self, pass: &mut ComputePass) -> Result<()>;

    /// For [`Unit::Host`]. A read does not block, which would end the race before it began.
    fn on_host(&mut self, _queue: &Queue) -> Result<()> {
        unreachable!("no such access is on the host")
    }

    /// Changes the model, or notes what a reader should see.
    fn apply(&mut self, model: &mut Self::Model);

    /// Checks what a reader saw.
    fn verify(self) -> Outcome;

    fn record_in_a_pass(&self, encoder: &mut Encoder) -> Result<()> {
        match self.unit() {
            Unit::Dispatch => self.dispatch(&mut encoder.begin_compute_pass("")?),
            _ => self.record(encoder),
        }
    }

    fn submit(&mut self, queue: &Queue) -> Result<()> {
        match self.unit() {
            Unit::Host => self.on_host(queue),
            _ => queue.run(|encoder| self.record(encoder)).map(drop),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, VariantArray)]
enum Boundary {
    SamePass,
    TwoPasses,
    SameEncoder,
    TwoCommandBuffers,
    /// Both in one replay that runs twice, so that the second access also comes before the first.
    Replay,
    // Only the rest can have the host on one side.
    TwoSubmissions,
    MainThenCompute,
    ComputeThenMain,
}

fn product<K: Kinds>(suite: &mut Suite, resource: &str) {
    for &first in K::VARIANTS {
        for &second in K::VARIANTS.iter().filter(|second| first.writes() || second.writes()) {
            let [a, b]: [&str; 2] = [first.into(), second.into()];
            suite.add(format!("hazard/{resource}/{a}/{b}"), move |gpu| pair(gpu, first, second));
        }
    }
}

fn pair<K: Kinds>(gpu: &Gpu, first: K, second: K) -> Outcome {
    for &boundary in Boundary::VARIANTS.iter().filter(|it| it.parts([first.unit(), second.unit()]))
    {
        for (place, name) in K::PLACES.iter().enumerate() {
            let run = |gpu: &Gpu| K::across(gpu, boundary, [(first, 0), (second, place)]);
            gpu.step(format_args!("{boundary:?}, on {name}"), || {
                match boundary >= Boundary::TwoSubmissions {
                    true => gpu.also_late(run),
                    false => run(gpu),
                }
            })?;
        }
    }
    Ok(())
}

impl Boundary {
    /// Whether it can lie between two such accesses, in a way that no other boundary does.
    fn parts(self, units: [Unit; 2]) -> bool {
        match self {
            Self::TwoSubmissions => true,
            Self::MainThenCompute => units[1] != Unit::Graphics,
            Self::ComputeThenMain => units[0] != Unit::Graphics,
            _ if units.contains(&Unit::Host) => false,
            Self::SamePass => units == [Unit::Dispatch; 2],
            Self::TwoPasses => units.contains(&Unit::Dispatch),
            _ => true,
        }
    }

    /// Makes both accesses with this boundary between them. `holds` compares the resource with the model.
    fn run<A: Access>(
        self,
        gpu: &Gpu,
        [mut first, mut second]: [A; 2],
        model: &mut A::Model,
        holds: impl FnOnce(&A::Model) -> Outcome,
    ) -> Outcome {
        let [main, compute] = gpu.queues();
        let both =
            |encoder: &mut Encoder| first.record(encoder).and_then(|()| second.record(encoder));
        match self {
            Self::SamePass => main
                .run(|encoder| {
                    let mut pass = encoder.begin_compute_pass("")?;
                    first.dispatch(&mut pass)?;
                    second.dispatch(&mut pass)
                })
                .map(drop),
            Self::TwoPasses => main
                .run(|it| first.record_in_a_pass(it).and_then(|()| second.record_in_a_pass(it)))
                .map(drop),
            Self::SameEncoder => main.run(both).map(drop),
            Self::TwoCommandBuffers => {
                // Recorded in the other order, which must not matter.
                let (later, earlier) =
                    (main.record(|it| second.record(it))?, main.record(|it| first.record(it))?);
                main.submit([earlier, later]).map(drop)
            }
            Self::Replay => {
                let replay = main.record(both)?.into_replay()?;
                main.submit(&replay).and(main.submit(&replay)).map(drop)
            }
            Self::TwoSubmissions => first.submit(&main).and(second.submit(&main)),
            Self::MainThenCompute => first.submit(&main).and(second.submit(&compute)),
            Self::ComputeThenMain => first.submit(&compute).and(second.submit(&main)),
        }?;

        for _ in 0..if self == Self::Replay { 2 } else { 1 } {
            first.apply(model);
            second.apply(model);
        }
        // The later one first, so that a late device runs the earlier one only if it has to.
        second.verify()?;
        holds(model)?;
        first.verify()
    }
}

/// Sets a pipeline, and its group 0.
fn set(
    gpu: &Gpu,
    pass: &mut ComputePass,
    pipeline: &ComputePipeline,
    bindings: &[(u32, Binding)],
) -> Result<()> {
    pass.set_pipeline(pipeline)?;
    pass.set_bind_group(0, &group_for(gpu, pipeline, bindings)?, &[])
}

/// Points that each put one word in a target of `R32Uint`, from a [`plotter`].
fn word_plot(
    gpu: &Gpu,
    wgsl: &str,
    buffers: &[Option<VertexBufferLayout>],
) -> Result<RenderPipeline> {
    Recipe {
        targets: Some(vec![Some(TextureFormat::R32Uint.into())]),
        ..Recipe::plot(wgsl, buffers)
    }
    .cached(gpu)
}
