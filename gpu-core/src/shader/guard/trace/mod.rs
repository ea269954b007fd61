//! Walking a shader once, into its calls, to build its graph and list what has to be proved.
//!
//! Only function variables, uniforms and immediates are followed. Every read of other memory gives
//! a value of its own, of which nothing is known.

mod loops;
mod values;

use std::mem;

use naga::{Block, GlobalVariable, Handle, Span, Statement, SwitchCase, SwitchValue};
use rustc_hash::FxHashMap;

use super::{
    super::operands::{result_of, written},
    graph::{Graph, Path, Term},
    memory::Steps,
    range::Op,
    shader::{Shader, Site, Typed},
};

/// Calls nested deeper than this are not followed into.
const MAX_CALL_DEPTH: usize = 32;

/// A term that has to be from zero to `max` on a path.
pub(super) struct Demand {
    pub site: Site,
    pub term: Term,
    pub max: u32,
    pub path: Path,
    /// The number of the innermost loop around it.
    pub inside: Option<usize>,
}

/// Where a loop of the graph comes from.
pub(super) struct LoopOrigin {
    pub site: Site,
    pub inside: Option<usize>,
}

pub(super) struct Trace {
    pub graph: Graph,
    pub demands: Vec<Demand>,
    pub origins: Vec<LoopOrigin>,
}

/// Traces the entry point, with the first iterations of the loops in `unrolled` taken one by one.
pub(super) fn trace(shader: &Shader<'_>, unrolled: &FxHashMap<Site, u32>) -> Option<Trace> {
    // Following calls and unrolling stop here. Past four times as much, the trace is given up.
    let allowance = 16 * shader.size + 50_000;
    let mut tracer = Tracer {
        shader,
        unrolled,
        allowance,
        graph: Graph::new(4 * allowance),
        demands: Vec::new(),
        origins: Vec::new(),
        inside: None,
        constants: Vec::new(),
        lengths: FxHashMap::default(),
        skipped: vec![false; shader.functions.len()],
    };
    let start = tracer.start();
    let inputs = tracer.inputs();
    tracer.call(shader.entry(), &inputs, start);
    // A function comes after all that it calls, so this order also meets those that it skips.
    for typed in shader.functions.iter().rev() {
        if tracer.skipped[typed.number] {
            tracer.call(typed, &vec![Term::UNKNOWN; typed.function.arguments.len()], start);
        }
    }
    let Tracer { graph, demands, origins, .. } = tracer;
    (!graph.exhausted()).then_some(Trace { graph, demands, origins })
}

/// What is known at a point that control can reach.
#[derive(Clone, Copy)]
struct State {
    path: Path,
    /// A tuple of the globals and then the variables of each call under way.
    memory: Term,
}

/// One call of a function.
struct Frame<'a> {
    typed: &'a Typed<'a>,
    /// Its place in the memory.
    depth: u32,
    terms: Vec<Term>,
    breaks: Vec<State>,
    continues: Vec<State>,
    /// In these, the result has taken the place of the function's variables.
    returns: Vec<State>,
}

struct Tracer<'a> {
    shader: &'a Shader<'a>,
    unrolled: &'a FxHashMap<Site, u32>,
    allowance: usize,
    graph: Graph,
    demands: Vec<Demand>,
    origins: Vec<LoopOrigin>,
    inside: Option<usize>,
    constants: Vec<Term>,
    lengths: FxHashMap<Handle<GlobalVariable>, Term>,
    /// The functions with a call that was not followed, which have to be safe for any arguments.
    skipped: Vec<bool>,
}

impl<'a> Tracer<'a> {
    /// Runs a function. Returns the state after it and its result, if it can return.
    fn call(
        &mut self,
        typed: &'a Typed<'a>,
        arguments: &[Term],
        state: State,
    ) -> Option<(State, Term)> {
        if self.graph.exhausted() {
            return None;
        }
        let (module, function) = (self.shader.module, typed.function);
        let mut frames = self.graph.parts(state.memory)?.to_vec();
        let mut frame = Frame {
            typed,
            depth: frames.len() as u32,
            terms: vec![Term::UNKNOWN; function.expressions.len()],
            breaks: Vec::new(),
            continues: Vec::new(),
            returns: Vec::new(),
        };
        self.define_constants(&mut frame, arguments);
        let variables = function
            .local_variables
            .iter()
            .map(|(_, variable)| match variable.init {
                Some(init) => frame.terms[init.index()],
                None => self.graph.zero(module, &module.types[variable.ty].inner),
            })
            .collect();
        frames.push(self.graph.gather(variables));
        let state = State { memory: self.graph.tuple(frames), ..state };

        if let Some(end) = self.block(&mut frame, &function.body, state) {
            self.leave(&mut frame, end, Term::UNKNOWN);
        }
        let state = self.join(frame.returns)?;
        let frames = self.graph.parts(state.memory)?;
        let (&result, frames) = frames.split_last()?;
        Some((State { memory: self.graph.tuple(frames), ..state }, result))
    }

    fn leave(&mut self, frame: &mut Frame<'a>, state: State, result: Term) {
        let memory = self.graph.update(state.memory, &[Some(frame.depth)], |_, _| result);
        frame.returns.push(State { memory, ..state });
    }

    fn join(&mut self, states: impl IntoIterator<Item = State>) -> Option<State> {
        let (paths, memories): (Vec<_>, Vec<_>) =
            states.into_iter().map(|state| (state.path, state.memory)).unzip();
        if paths.len() < 2 {
            return Some(State { path: *paths.first()?, memory: memories[0] });
        }
        let junction = self.graph.junction(paths);
        Some(State {
            path: self.graph.junctions[junction].shared,
            memory: self.graph.merge(junction, &memories),
        })
    }

    fn assume(&mut self, state: State, condition: Term, truth: bool) -> Option<State> {
        Some(State { path: self.graph.assume(state.path, condition, truth)?, ..state })
    }

    /// Returns the state at the end of the block, if control gets there.
    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block, state: State) -> Option<State> {
        // Following calls adds up the nesting of several functions.
        stacker::maybe_grow(1 << 19, 1 << 22, || {
            block.span_iter().try_fold(state, |state, (statement, &span)| {
                self.graph.work += 1;
                if self.graph.exhausted() {
                    None
                } else {
                    self.statement(frame, statement, span, state)
                }
            })
        })
    }

    fn statement(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &'a Statement,
        span: Span,
        mut state: State,
    ) -> Option<State> {
        match statement {
            Statement::Emit(range) => {
                range.clone().for_each(|value| self.emit(frame, value, state))
            }
            Statement::Block(block) => return self.block(frame, block, state),
            Statement::If { condition, accept, reject } => {
                let condition = frame.terms[condition.index()];
                let ends = [(accept, true), (reject, false)].map(|(block, truth)| {
                    let state = self.assume(state, condition, truth)?;
                    self.block(frame, block, state)
                });
                return self.join(ends.into_iter().flatten());
            }
            Statement::Switch { selector, cases } => {
                return self.switch(frame, frame.terms[selector.index()], cases, state);
            }
            Statement::Loop { .. } => {
                return self.repeat(frame, statement, frame.typed.loop_site(span), state);
            }
            Statement::Break => {
                frame.breaks.push(state);
                return None;
            }
            Statement::Continue => {
                frame.continues.push(state);
                return None;
            }
            Statement::Return { value } => {
                self.leave(
                    frame,
                    state,
                    value.map_or(Term::UNKNOWN, |value| frame.terms[value.index()]),
                );
                return None;
            }
            Statement::Store { pointer, value } => {
                if let Some(steps) = self.graph.target(frame.terms[pointer.index()]) {
                    state.memory =
                        self.graph.update(state.memory, &steps, |_, _| frame.terms[value.index()]);
                }
            }
            Statement::Call { function, arguments, result } => {
                let arguments: Vec<Term> =
                    arguments.iter().map(|value| frame.terms[value.index()]).collect();
                let mut term = Term::UNKNOWN;
                if self.can_follow(frame, &arguments) {
                    (state, term) =
                        self.call(&self.shader.functions[function.index()], &arguments, state)?;
                } else {
                    self.skipped[function.index()] = true;
                    state = self.forget_written(frame, statement, state);
                }
                if let Some(result) = *result {
                    self.define(frame, result, term);
                }
            }
            // `discard` is among these: a discarded invocation may run on as a helper.
            other => {
                state = self.forget_written(frame, other, state);
                if let Some(result) = result_of(other) {
                    self.define(frame, result, Term::UNKNOWN);
                }
            }
        }
        Some(state)
    }

    fn can_follow(&self, frame: &Frame<'a>, arguments: &[Term]) -> bool {
        if self.graph.work > self.allowance || frame.depth as usize > MAX_CALL_DEPTH {
            return false;
        }
        // Two pointers into one variable are copies in some shading languages, and not in others.
        let targets: Vec<Steps> =
            arguments.iter().filter_map(|&term| self.graph.target(term)).collect();
        let apart = |a: &Steps, b: &Steps| {
            a.iter().zip(b).any(|(a, b)| a.is_some() && b.is_some() && a != b)
        };
        targets.len() <= 16
            && (0..targets.len())
                .all(|i| targets[..i].iter().all(|other| apart(&targets[i], other)))
    }

    fn forget_written(
        &mut self,
        frame: &Frame<'a>,
        statement: &Statement,
        mut state: State,
    ) -> State {
        for pointer in written(statement) {
            if let Some(steps) = self.graph.target(frame.terms[pointer.index()]) {
                state.memory = self.graph.update(state.memory, &steps, Graph::forget);
            }
        }
        state
    }

    fn switch(
        &mut self,
        frame: &mut Frame<'a>,
        selector: Term,
        cases: &'a [SwitchCase],
        state: State,
    ) -> Option<State> {
        let outer = mem::take(&mut frame.breaks);
        let mut fallen = None;
        for case in cases {
            let matches = match case.value {
                SwitchValue::I32(value) => self.graph.with_const(Op::Equal, selector, value.into()),
                SwitchValue::U32(value) => self.graph.with_const(Op::Equal, selector, value.into()),
                SwitchValue::Default => Term::UNKNOWN,
            };
            let chosen = self.assume(state, matches, true);
            let start = self.join(chosen.into_iter().chain(fallen.take()));
            let end = start.and_then(|start| self.block(frame, &case.body, start));
            if case.fall_through { fallen = end } else { frame.breaks.extend(end) }
        }
        let ends = mem::replace(&mut frame.breaks, outer);
        self.join(ends.into_iter().chain(fallen))
    }
}
