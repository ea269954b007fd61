//! The terms of a shader's inputs and expressions.

use naga::{AddressSpace, Binding, Expression, GlobalVariable, TypeInner};

use super::{Demand, Frame, State, Tracer};
use crate::shader::{
    guard::{
        evaluate::Ids,
        graph::{Graph, Path, Term},
        range::{Int, Range},
        shader::{Site, Typed},
    },
    rewrite::Value,
};

fn is_fixed(global: &GlobalVariable) -> bool {
    matches!(global.space, AddressSpace::Uniform | AddressSpace::Immediate)
}

impl<'a> Tracer<'a> {
    pub(super) fn start(&mut self) -> State {
        let module = self.shader.module;
        for (_, expression) in module.global_expressions.iter() {
            let term = match *expression {
                Expression::Constant(constant) => {
                    self.constants[module.constants[constant].init.index()]
                }
                _ => self.graph.evaluate(module, expression, &self.constants),
            };
            self.constants.push(term);
        }
        let globals = module
            .global_variables
            .iter()
            .map(|(_, global)| {
                if is_fixed(global) {
                    self.or_any(Term::UNKNOWN, &module.types[global.ty].inner)
                } else {
                    Term::UNKNOWN
                }
            })
            .collect();
        let globals = self.graph.gather(globals);
        State { path: Path::START, memory: self.graph.tuple([globals]) }
    }

    pub(super) fn inputs(&mut self) -> Vec<Term> {
        let module = self.shader.module;
        let entry = &module.entry_points[0];
        let ids = Ids::new(&mut self.graph, entry.workgroup_size);
        let input = |tracer: &mut Self, binding: &Option<Binding>, ty| {
            let term = match *binding {
                Some(Binding::BuiltIn(built_in)) => ids.built_in(&mut tracer.graph, built_in),
                _ => Term::UNKNOWN,
            };
            tracer.or_any(term, &module.types[ty].inner)
        };
        let arguments = entry.function.arguments.iter();
        arguments
            .map(|argument| match &module.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => {
                    let parts = members
                        .iter()
                        .map(|member| input(self, &member.binding, member.ty))
                        .collect();
                    self.graph.composite(parts)
                }
                _ => input(self, &argument.binding, argument.ty),
            })
            .collect()
    }

    /// Gives an unknown value terms of its own, so that conditions on it can be remembered.
    fn or_any(&mut self, term: Term, ty: &TypeInner) -> Term {
        if term == Term::UNKNOWN {
            self.graph.shaped(self.shader.module, ty, Graph::any)
        } else {
            term
        }
    }

    pub(super) fn define(&mut self, frame: &mut Frame<'a>, value: Value, term: Term) {
        frame.terms[value.index()] = self.or_any(term, frame.typed.ty(value));
    }

    /// Defines the expressions that have their value from the start of a call.
    pub(super) fn define_constants(&mut self, frame: &mut Frame<'a>, arguments: &[Term]) {
        let (module, function) = (self.shader.module, frame.typed.function);
        self.graph.work += function.expressions.len() + function.local_variables.len();
        let mut defined = Vec::with_capacity(function.expressions.len());
        for (value, expression) in function.expressions.iter() {
            let ready = match expression {
                Expression::Compose { components, .. } => {
                    components.iter().all(|part| defined[part.index()])
                }
                Expression::Splat { value, .. } => defined[value.index()],
                _ => expression.needs_pre_emit(),
            };
            defined.push(ready);
            let term = match *expression {
                _ if !ready => continue,
                Expression::Constant(constant) => {
                    self.constants[module.constants[constant].init.index()]
                }
                Expression::FunctionArgument(index) => arguments[index as usize],
                Expression::LocalVariable(variable) => self.graph.variable(
                    frame.depth as usize,
                    variable.index(),
                    function.local_variables.len(),
                ),
                Expression::GlobalVariable(global)
                    if is_fixed(&module.global_variables[global]) =>
                {
                    self.graph.variable(0, global.index(), module.global_variables.len())
                }
                _ => self.graph.evaluate(module, expression, &frame.terms),
            };
            self.define(frame, value, term);
        }
    }

    pub(super) fn emit(&mut self, frame: &mut Frame<'a>, value: Value, state: State) {
        let typed = frame.typed;
        self.graph.work += 1;
        if let Some(bounded) = typed.bounded(value) {
            let operand = frame.terms[bounded.operand.index()];
            let lanes = self.graph.parts(operand);
            self.demands.extend(lanes.as_deref().unwrap_or(&[operand]).iter().map(|&term| {
                Demand {
                    site: Site::Operand(typed.number, value),
                    term,
                    max: bounded.max,
                    path: state.path,
                    inside: self.inside,
                }
            }));
        }
        let term = match typed.function.expressions[value] {
            Expression::Load { pointer } => match self.graph.target(frame.terms[pointer.index()]) {
                // An index past the end of a uniform can read anything.
                Some(steps) if steps[0] == Some(0) && typed.root(pointer).1.contains(&None) => {
                    Term::UNKNOWN
                }
                Some(steps) => self.graph.read(state.memory, &steps),
                None => Term::UNKNOWN,
            },
            Expression::ArrayLength(array) => self.array_length(typed, array),
            ref expression => self.graph.evaluate(typed.module, expression, &frame.terms),
        };
        self.define(frame, value, term);
    }

    /// A binding is under 4 GiB and keeps its size while the shader runs.
    fn array_length(&mut self, typed: &Typed<'_>, array: Value) -> Term {
        if let Expression::GlobalVariable(global) = typed.function.expressions[typed.root(array).0]
            && let TypeInner::Pointer { base, .. } = *typed.ty(array)
            && let TypeInner::Array { stride, .. } = typed.module.types[base].inner
        {
            let range = Range::new(0, (u32::MAX / stride).into());
            return *self
                .lengths
                .entry(global)
                .or_insert_with(|| self.graph.input(Int::U32, range));
        }
        Term::UNKNOWN
    }
}
