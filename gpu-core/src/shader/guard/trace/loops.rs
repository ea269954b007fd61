//! Tracing a loop: its first iterations one by one if asked, and then one that stands for all.

use std::{mem, slice};

use naga::Statement;

use super::{Frame, LoopOrigin, State, Tracer};
use crate::shader::{
    guard::{
        graph::{Carried, Loop, Node, Term},
        memory::Steps,
        shader::Site,
    },
    operands::{descendants, written},
};

impl<'a> Tracer<'a> {
    pub(super) fn repeat(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &'a Statement,
        site: Site,
        state: State,
    ) -> Option<State> {
        let outer = (mem::take(&mut frame.breaks), mem::take(&mut frame.continues));
        let mut state = Some(state);
        for _ in 0..self.unrolled.get(&site).copied().unwrap_or(0) {
            let Some(start) = state.filter(|_| self.graph.work < self.allowance) else { break };
            state = self.iteration(frame, statement, start);
        }
        if let Some(state) = state {
            self.any_iteration(frame, statement, site, state);
        }
        frame.continues = outer.1;
        let ends = mem::replace(&mut frame.breaks, outer.0);
        self.join(ends)
    }

    /// Runs a loop's body once. Returns the state in which it starts over, if it can.
    fn iteration(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &'a Statement,
        state: State,
    ) -> Option<State> {
        let Statement::Loop { body, continuing, break_if } = statement else {
            unreachable!("only loops iterate")
        };
        let end = self.block(frame, body, state);
        let state = self.join(mem::take(&mut frame.continues).into_iter().chain(end))?;
        let state = self.block(frame, continuing, state)?;
        let Some(condition) = break_if else { return Some(state) };
        let condition = frame.terms[condition.index()];
        frame.breaks.extend(self.assume(state, condition, true));
        self.assume(state, condition, false)
    }

    /// Runs one iteration that stands for all, with a new term for each variable that changes.
    fn any_iteration(
        &mut self,
        frame: &mut Frame<'a>,
        statement: &'a Statement,
        site: Site,
        mut state: State,
    ) {
        let number = self.graph.loops.len();
        let mut variables: Vec<(Term, Term, Steps)> = Vec::new();
        for inner in descendants(slice::from_ref(statement)) {
            self.graph.work += 1;
            for &pointer in written(inner) {
                let (root, members) = frame.typed.root(pointer);
                let Some(mut steps) = self.graph.target(frame.terms[root.index()]) else {
                    continue;
                };
                steps.extend(members);
                steps.truncate(steps.iter().take_while(|step| step.is_some()).count());
                let old = self.graph.read(state.memory, &steps);
                let new =
                    self.graph.map_leaves(old, &mut steps.clone(), &mut |graph, first, steps| {
                        if matches!(graph[first], Node::Carried(owner, _) if owner == number) {
                            return first;
                        }
                        let term =
                            graph.add(Node::Carried(number, variables.len()), graph.int(first));
                        variables.push((term, first, steps.clone()));
                        term
                    });
                if new != old {
                    state.memory = self.graph.update(state.memory, &steps, |_, _| new);
                }
            }
        }
        self.graph.loops.push(Loop { entry: state.path, back: None, carried: Vec::new() });
        let inside = self.inside.replace(number);
        self.origins.push(LoopOrigin { site, inside });
        // A guard may end the loop here, so nothing after it can rely on the loop's own exits.
        frame.breaks.push(state);
        let back = self.iteration(frame, statement, state);
        self.inside = inside;

        let carried = variables
            .into_iter()
            .map(|(term, first, steps)| {
                let next = back.map_or(term, |back| self.graph.read(back.memory, &steps));
                let next = match self.graph.int(term) {
                    Some(int) if self.graph.int(next).is_none() => self.graph.any(int),
                    _ => next,
                };
                Carried { term, first, next }
            })
            .collect();
        self.graph.loops[number] =
            Loop { entry: state.path, back: back.map(|back| back.path), carried };
    }
}
